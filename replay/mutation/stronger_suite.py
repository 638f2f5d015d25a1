"""The user's suite with the suggested checks added."""

import copy
import json
from collections.abc import Sequence
from pathlib import Path

from replay.cassette.records import Json
from replay.cassette.redaction.printing import printable
from replay.errors import InputError
from replay.mutation.result import Miss
from replay.suites.document import read_suite_text
from replay.suites.loading import parse_suite
from replay.suites.model import Suite
from replay.suites.yaml_appending import appended
from replay.suites.yaml_writing import Noted, yaml_text

SUFFIXES = (".yaml", ".yml", ".json")


def stronger_suite(suite: Suite, missed: Sequence[Miss], file: Path) -> str:
    """The text for `file`. From YAML to YAML, every line that the user wrote stays."""
    source = suite.source
    if file.suffix.lower() not in SUFFIXES:
        raise InputError(f"{file}: a suite's name must end in one of: {', '.join(SUFFIXES)}")
    if not (source and source.document):
        raise InputError(
            "a suite in Python cannot be rewritten; leave out -o, and add the checks that are printed"
        )
    is_ours = isinstance(source.document.value, dict) and "cases" in source.document.value
    # Through text, so that what an alias shares is shared no longer.
    data = json.loads(json.dumps(source.document.value if is_ours else _as_written(suite)))
    additions = _additions(suite, missed)
    stronger = copy.deepcopy(data)
    for path, items in additions.items():
        holder = stronger if len(path) == 1 else stronger["cases"][path[1]]
        holder.setdefault(path[-1], []).extend(items)
    if file.suffix.lower() == ".json":
        text = json.dumps(stronger, indent=2, ensure_ascii=False) + "\n"
    elif is_ours and source.file.suffix.lower() != ".json":
        text = read_suite_text(source.file)
        for path, items in additions.items():
            text = appended(text, data, path, items)
    else:
        text = yaml_text(stronger)
    # This also finds a Python file that the suite names, and that is not beside the new one.
    written = parse_suite(text, file).source
    if not (written and written.document and written.document.value == stronger):
        raise InputError(
            f"the checks cannot be added to {source.file} as it is laid out; add those that are printed"
        )
    return text


def _as_written(suite: Suite) -> Json:
    return suite.model_dump(mode="json", by_alias=True, exclude_unset=True)


def _additions(suite: Suite, missed: Sequence[Miss]) -> dict[tuple[str | int, ...], list[Json]]:
    places = {case.id: at for at, case in enumerate(suite.cases)}
    faults: dict[tuple[int, str], list[Miss]] = {}
    for miss in (each for each in missed if each.suggestion):
        faults.setdefault((places[miss.case], json.dumps(miss.suggestion)), []).append(miss)
    found: dict[tuple[str | int, ...], list[Json]] = {}
    for (place, _), (first, *others) in faults.items():
        note = f"catches: {printable(first.fault)}" + f", and {len(others)} more" * bool(others)
        found.setdefault(("cases", place, "checks"), []).append(Noted(first.suggestion, note))
    return found | ({("ignore",): ["timer"]} if any(miss.ignore_timers for miss in missed) else {})
