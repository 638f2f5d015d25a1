"""From a file in any known format to the suite model."""

import importlib
import os
from pathlib import Path

from pydantic import ValidationError

from replay.suites.document import parse_document, read_suite_text
from replay.suites.errors import SuiteError, first_mistake
from replay.suites.model import Case, Source, Suite
from replay.suites.python_suites import load_python_suite
from replay.suites.tree import Node

# Other tools' formats, each a module with `recognises(data)` and `translate(data)`. The first to say so reads it.
LOADERS = (
    "replay.suites.simulations",
    "replay.suites.evals",
    "replay.suites.signett",
    "replay.suites.effectprint",
)

_JAVASCRIPT = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts")


def load_suite(path: str | os.PathLike[str]) -> Suite:
    """Raises `InputError`, which names the file, the line and the field of the first mistake."""
    file = Path(path)
    name, _, function = file.name.partition(".py:")
    if function:
        file = file.with_name(f"{name}.py")
    if file.suffix == ".cassette":
        raise SuiteError(file, None, "this is a cassette, where a suite is expected")
    if file.suffix.lower() in _JAVASCRIPT:
        raise SuiteError(
            file,
            None,
            "JavaScript is not run; save its data as JSON, or write it in Python with @cdprecorder.eval_suite"
            " and its grading as a `python` check (`cdprecorder init suite.py` writes an example)",
        )
    if file.suffix.lower() == ".py":
        return load_python_suite(file, function or None).read_from(Source(file, function=function))
    return parse_suite(read_suite_text(file), file)


def parse_suite(text: str, file: Path) -> Suite:
    """`text` is YAML or JSON, and is read as if `file` held it."""
    document = parse_document(text, file)
    Case.model_rebuild()  # built first, its schema is reused in the suite's and not built twice
    try:
        return _translated(file, document).read_from(Source(file, document))
    except ValidationError as error:
        field, message = first_mistake(error)
        raise SuiteError(file, document.line_of(field), message, field) from None


def _translated(file: Path, document: Node) -> Suite:
    is_ours = isinstance(document.value, dict) and "cases" in document.value
    for loader in map(importlib.import_module, () if is_ours else LOADERS):
        if loader.recognises(document.value):
            suite: Suite = loader.translate(document.value)
            return suite
    if isinstance(document.value, dict):
        return Suite.model_validate(document.value, context={"folder": file.parent})
    raise SuiteError(
        file, document.line, "not a suite: expected an object with `cases`, or a list of evals or simulations"
    )
