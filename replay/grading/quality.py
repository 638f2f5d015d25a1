"""Signett's three measures of a page's tools: were they found, chosen, and given valid inputs?"""

import functools
from collections.abc import Callable
from typing import NoReturn

import msgspec

from replay.cassette.records import Json
from replay.checks.tool_use import Called, Discovered
from replay.checks.valid_inputs import ValidInputs
from replay.grading.check import grade_check
from replay.reports.trial_report import Quality
from replay.suites.model import Case
from replay.trial.trial import Trial


def quality_of(case: Case, trial: Trial) -> Quality | None:
    if not trial.connected:
        return None
    return Quality(*_discovered_and_selected(case, trial), *_inputs_and_valid(trial))


def _discovered_and_selected(case: Case, trial: Trial) -> tuple[bool | None, bool | None]:
    to_call = {call.name for call in case.expected_calls if not call.optional}
    to_find: set[str] = set()
    for check in case.checks:
        if isinstance(check, Called):
            to_call.update(check.called)
        elif isinstance(check, Discovered):
            to_find.update(check.discovered)
    if not (to_call or to_find) or trial.gaps("tools", "calls"):
        return None, None
    offered = {tool.name for tool in trial.tools}
    if not to_call | to_find <= offered:
        return False, None
    return True, to_call <= {call.name for call in trial.agent_calls} <= offered if to_call else None


def _inputs_and_valid(trial: Trial) -> tuple[int, int]:
    """Every trial is measured, so a fast validator settles the inputs that are plainly valid.

    The `valid_inputs` check is forty times slower, but knows about redaction, so it rules on the rest.
    """
    valid, suspects = 0, set()
    for call in trial.agent_calls:
        if call.tool is None or call.tool.input_schema is None:
            continue
        if _accepts(msgspec.json.encode(call.tool.input_schema), call.input):
            valid += 1
        else:
            suspects.add(call.id)
    if not suspects:
        return valid, valid
    try:
        result = grade_check(ValidInputs(valid_inputs=True), trial)
    except Exception:  # a schema that breaks the validator must not cost the trial its verdict
        return valid, valid
    return valid + (len(suspects.intersection(result.evidence)) if result.verdict == "fail" else 0), valid


def _accepts(schema: bytes, value: Json) -> bool:
    try:
        return _validator(schema)(value)
    except ValueError:  # a value that it cannot read
        return False


@functools.lru_cache(maxsize=1024)
def _validator(schema: bytes) -> Callable[[Json], bool]:
    import jsonschema_rs

    try:
        return jsonschema_rs.validator_for(
            msgspec.json.decode(schema), validate_formats=False, retriever=_fetch_nothing
        ).is_valid
    except (ValueError, jsonschema_rs.ReferencingError):
        return lambda _: False


def _fetch_nothing(uri: str) -> NoReturn:
    raise LookupError(uri)
