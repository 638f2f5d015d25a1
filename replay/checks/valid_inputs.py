"""The `valid_inputs` check."""

import json
import re
from typing import Literal

from replay.cassette.placeholders import is_redacted
from replay.checks.check import Check
from replay.checks.evidence import Evidence
from replay.checks.finding import Finding
from replay.checks.tool_schemas import schema_validator
from replay.text.terminal import one_line
from replay.trial.calls import Call
from replay.verdicts import CheckError, Verdict, overall


class ValidInputs(Check):
    """Each of the agent's calls fits the schema that its tool had at that moment."""

    kind = "valid_inputs"
    valid_inputs: Literal[True]

    def grade(self, evidence: Evidence) -> Finding:
        found = {call: _fit(call, evidence) for call in evidence.agent_calls}
        verdict = overall({"pass", *(verdict for verdict, _ in found.values())})
        calls = [call for call in found if found[call][0] == verdict]
        cited = [call.id for call in calls]
        if verdict == "pass":
            return Finding(
                True, "every input fits its tool's schema", cited, in_doubt="calls may be missing:"
            )
        message = f"{calls[0].id} {calls[0].name}: {found[calls[0]][1]}"
        if verdict == "error":
            raise CheckError(message, cited)
        where, _, _ = found[calls[0]][1].partition(": ")
        field = re.sub(r"\[\d+\]", "[]", where)
        fault = f"{field} breaks the schema" if where.startswith("input") else "it was not on offer"
        subject = f"{calls[0].name}: {fault}"
        return Finding(False if verdict == "fail" else None, message, cited, subject=subject, witnessed=True)


def _fit(call: Call, evidence: Evidence) -> tuple[Verdict, str]:
    from referencing.exceptions import Unresolvable

    if call.tool is None:
        if evidence.gaps("tools", end=call.started):
            return "unknown", "its tool's definition is not in the recording"
        trial = evidence.reading("tools", end=call.started)
        offered = any(tool.name == call.name for tool in trial.tools_at(call.started))
        return "fail", (offered and call.error) or "no such tool was on offer"
    if call.tool.input_schema is None:
        return "pass", ""
    schema = json.dumps(call.tool.input_schema)
    if is_redacted(schema):
        return "unknown", "part of its tool's schema is redacted"
    try:
        errors = list(schema_validator(schema).iter_errors(call.input))
    except Unresolvable as error:
        return "unknown", f"its schema refers to {error.ref}, which is not in the recording"
    except (CheckError, RecursionError) as error:
        return "error", str(error)
    for fault in errors:
        # Redaction keeps an object's keys, so a missing one is missing whatever the values were.
        hidden = (
            list(fault.instance)
            if fault.validator in ("required", "additionalProperties")
            else fault.instance
        )
        if not is_redacted(json.dumps(hidden)):
            return "fail", f"input{fault.json_path[1:]}: {one_line(fault.message, 200)}"
    if is_redacted(json.dumps(call.input)):
        return "unknown", "part of its input is redacted"
    return "pass", ""
