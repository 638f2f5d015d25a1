"""Calls that no model chose: a case's set-up, and its expected calls under `--smoke`."""

import json
from datetime import date, timedelta

from cdprecorder.runner.endings import TrialStopped, broken, out_of
from cdprecorder.runner.stage import Stage
from replay.cassette.records import Json
from replay.checks.call_results import failure_in
from replay.checks.critics.check import Critics
from replay.checks.matcher import is_constraint, is_number, matches
from replay.errors import InputError
from replay.suites.model import Case
from replay.suites.run_settings import ToolCall
from replay.tool_inputs.example_text import text_matching

# Scripted calls have no agent to notice a hang, so they are limited even where the suite's tools are not.
_SECONDS = 30.0
_OF_TYPE: dict[str, Json] = {
    "string": "sample",
    "number": 1,
    "boolean": True,
    "array": [],
    "object": {},
    "null": None,
}


def smoke_calls(case: Case) -> list[ToolCall]:
    """The required calls in written order, each with an input that its matcher accepts."""
    expected = [(call.name, call.input) for call in case.expected_calls if not call.optional]
    scored = [
        (call.name, call.input)
        for check in case.checks
        if isinstance(check, Critics)
        for call in check.critics.calls
    ]
    try:
        return [ToolCall(name=name, input=_example(given or {}, name)) for name, given in expected or scored]
    except ValueError as error:
        raise InputError(f"--smoke cannot run {case.id!r}: {str(error).splitlines()[0]}") from None


def _example(expected: Json, key: str) -> Json:
    if isinstance(expected, list):
        return [_example(item, key) for item in expected]
    if not isinstance(expected, dict):
        return expected
    if not is_constraint(expected):
        return {name: _example(item, name) for name, item in expected.items()}
    low, high = (
        next((expected[name] for name in names if is_number(expected.get(name))), None)
        for names in (("$gte", "$gt"), ("$lte", "$lt"))
    )
    candidates: list[Json] = [
        bound + step for bound in (low, high) if bound is not None for step in (0, 1, -1)
    ]
    candidates += [(low + high) / 2] if low is not None and high is not None else []
    texts = (
        [text_matching(str(expected["$pattern"]), length) for length in (1, 0)]
        if "$pattern" in expected
        else []
    )
    candidates += [text for text in (*texts, expected.get("$contains")) if text is not None]
    candidates += [(date.today() + timedelta(1)).isoformat()] if "date" in key.lower() else []
    for candidate in (*candidates, *_OF_TYPE.values()):
        if matches(expected, candidate):
            return candidate
    raise ValueError(f"no value was found for {key} that matches {json.dumps(expected)}")


async def make_calls(stage: Stage, calls: list[ToolCall], tool_seconds: float | None, *, setup: bool) -> None:
    """Stops at the first call that fails."""
    seconds = tool_seconds or _SECONDS
    for call in calls:
        await stage.catch_up()
        await stage.wait_for_tool(call.name)
        outcome = await stage.call(call.name, call.input, seconds, setup=setup)
        if outcome.timed_out and tool_seconds and not setup:
            raise out_of("tool_seconds", seconds)
        if problem := failure_in(outcome.told):
            if setup:
                raise broken(f"the set-up call {call.name} failed: {problem}")
            raise TrialStopped("call_failed", f"{call.name}: {problem}")
