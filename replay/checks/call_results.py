"""A call's result as an agent is given it, by the rules of WebMCP Evals."""

import contextlib
import enum
import math

import msgspec

from replay.cassette.records import Json
from replay.trial.calls import Call
from replay.trial.trial import Trial

PENDING_FORM = "pending form submission"
_FORM_WAIT = 1.0  # seconds


class NoResult(enum.Enum):
    NEVER_CAME = enum.auto()
    NOT_RECORDED = enum.auto()


def result_of(call: Call, trial: Trial) -> Json | NoResult:
    tool = call.tool
    awaits_user = tool is not None and tool.kind == "form" and not tool.annotations.get("autosubmit")
    deadline = call.started + _FORM_WAIT if awaits_user else math.inf
    if call.status == "pending":
        if trial.gaps("calls", start=call.started, end=deadline):
            return NoResult.NOT_RECORDED
        return PENDING_FORM if awaits_user else NoResult.NEVER_CAME
    if call.ended is not None and call.ended > deadline:
        return PENDING_FORM
    if call.status != "completed":
        return {"error": call.error or call.status}
    return "Success" if call.output is None else unwrapped(call.output)


def reports_an_error(call: Call) -> bool:
    output = _parsed(call.output)
    return isinstance(output, dict) and bool(output.get("isError"))


def _parsed(output: Json) -> Json:
    if isinstance(output, str):
        with contextlib.suppress(ValueError, RecursionError):
            return msgspec.json.decode(output)
    return output


def unwrapped(output: Json) -> Json:
    output = _parsed(output)
    match output:
        case {"content": [{"text": text}, *_]} if text:
            return {"error": text} if output.get("isError") else text
        case {"isError": failed} if failed:
            error = output.get("error")
            return {"error": error if isinstance(error, str) else msgspec.json.encode(output).decode()}
    return output
