"""A call's result as checks read it, by the rules of WebMCP Evals."""

import enum
import json
import math
import re

import msgspec

from replay.cassette.records import CallStatus, Json
from replay.checks.evidence import Evidence
from replay.text.json_text import is_marked_as_error, parsed
from replay.trial.calls import Call

PENDING_FORM = "pending form submission"
FORM_SECONDS = 1.0  # how long a form that waits for a person gets, before its caller is told so


class NoResult(enum.Enum):
    NEVER_CAME = enum.auto()
    NOT_RECORDED = enum.auto()


def result_of(call: Call, evidence: Evidence) -> Json | NoResult:
    awaits_user = call.tool is not None and call.tool.awaits_a_person
    deadline = call.started + FORM_SECONDS if awaits_user else math.inf
    if call.status == "pending":
        if evidence.gaps("calls", start=call.started, end=deadline):
            return NoResult.NOT_RECORDED
        return PENDING_FORM if awaits_user else NoResult.NEVER_CAME
    if call.ended is not None and call.ended > deadline:
        return PENDING_FORM
    return as_told(call.status, call.output, call.error)


def as_told(status: CallStatus, output: Json, error: str | None) -> Json:
    if status == "pending":
        return PENDING_FORM
    if status != "completed":
        return {"error": error or status}
    return "Success" if output is None else _unwrapped(output)


def status_of(call: Call) -> CallStatus:
    """To the browser, a call whose result is marked `isError` is completed."""
    return "error" if is_marked_as_error(call.output) else call.status


def failure_in(told: Json) -> str | None:
    """What a result says went wrong, in any of the ways in which tools commonly say so."""
    if isinstance(told, str) and re.match(r"\s*error[:\s]", told, re.IGNORECASE):
        return told.strip()
    if not isinstance(told := parsed(told), dict):
        return None
    if isinstance(error := told.get("error"), str) and error.strip():
        return error
    says_no = told.get("success") is False or told.get("ok") is False or told.get("isError") is True
    return json.dumps(told, ensure_ascii=False) if says_no or (error and isinstance(error, dict)) else None


def _unwrapped(output: Json) -> Json:
    output = parsed(output)
    match output:
        case {"content": [{"text": text}, *_]} if text:
            return {"error": text} if output.get("isError") else text
        case {"isError": failed} if failed:
            error = output.get("error")
            return {"error": error if isinstance(error, str) else msgspec.json.encode(output).decode()}
    return output
