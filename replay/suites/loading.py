"""From a file in any known format to the suite model."""

import os
from collections.abc import Callable
from pathlib import Path

from pydantic import ValidationError

from replay.cassette.records import Json
from replay.checks.matcher import shown
from replay.checks.schema import UNION_TAG, FieldPath, Mistake, suggestion
from replay.suites import evals, simulations
from replay.suites.document import SuiteError, read_document
from replay.suites.model import Suite

# Each is a test of the file's shape and a translation. The first that recognises a file reads it.
LOADERS: tuple[tuple[Callable[[Json], bool], Callable[[Json], Suite]], ...] = (
    (simulations.recognises, simulations.translate),
    (evals.recognises, evals.translate),
    (lambda data: isinstance(data, dict), Suite.model_validate),
)

_TYPE_WORDS = {
    "string_type": "text",
    "list_type": "a list",
    "dict_type": "an object",
    "model_type": "an object",
    "bool_type": "true or false",
    "int_type": "a whole number",
    "float_type": "a number",
}


def load_suite(path: str | os.PathLike[str]) -> Suite:
    """Raises `SuiteError`, which names the file, the line and the field of the first mistake."""
    file = Path(path)
    if file.suffix == ".cassette":
        raise SuiteError(file, None, "this is a cassette, where a suite is expected")
    document = read_document(file)
    for recognises, translate in LOADERS:
        if recognises(document.value):
            try:
                return translate(document.value)
            except ValidationError as error:
                field, message = _first_mistake(error)
                raise SuiteError(file, document.line_of(field), message, field) from None
    raise SuiteError(
        file, document.line, "not a suite: expected an object with `cases`, or a list of evals or simulations"
    )


def _first_mistake(failure: ValidationError) -> tuple[FieldPath, str]:
    error = failure.errors()[0]
    field = tuple(part for part in error["loc"] if not str(part).startswith(UNION_TAG))
    context = error.get("ctx", {})
    if isinstance(mistake := context.get("error"), Mistake):
        return (*field, *mistake.path), str(mistake)
    if error["type"] == "missing":
        return field, "is required"
    if error["type"] == "too_short":
        return field, "must not be empty"
    if error["type"] == "literal_error":
        allowed = context["expected"].split("'")[1::2]
        return field, f"{shown(error['input'])} is not allowed; {suggestion(str(error['input']), allowed)}"
    if wanted := _TYPE_WORDS.get(error["type"]):
        return field, f"must be {wanted}, not {shown(error['input'])}"
    return field, error["msg"].replace("Input should", "must")
