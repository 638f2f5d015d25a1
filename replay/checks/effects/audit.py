"""What the `contract` check asks of an audit's cassettes: that each tool was called, and ran to its end."""

import json
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence

from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Json, Navigated
from replay.checks.call_results import as_told, failure_in
from replay.checks.effects.findings import Findings
from replay.checks.effects.fingerprints import effect_print, fingerprint
from replay.checks.effects.matcher import Observed
from replay.checks.effects.rules import ToolContract
from replay.checks.finding import Finding
from replay.checks.truth import any_holds
from replay.files.locations import is_file
from replay.text.json_text import parsed
from replay.text.terminal import one_line
from replay.text.urls import origin_of
from replay.text.words import suggestion
from replay.trial.audit import AuditNote, AuditPart, audit_note
from replay.trial.calls import Call
from replay.trial.trial import Trial

_QUERY = re.compile(r"\?[^\s=]+=\S*")
_NO = re.compile(r"\b(invalid|not found|no such|could not|cannot|unable to|failed to)\b", re.IGNORECASE)
_LONGEST_NO = 200
_MAY_WRITE = "may write; give it `execute: true` or `skip: true`"


def _doubt_the_recording(findings: Findings, trial: Trial) -> bool:
    if trial.ended and trial.ended.reason != "finished":
        findings.doubt(f"the audit did not finish ({trial.ended.reason})")
        return True
    return findings.doubt_gaps("tools", "calls", "network", "effects", "dom")


def grade_coverage(contract: Mapping[str, ToolContract], part: AuditPart, findings: Findings) -> Finding:
    """For the cassette that lists the page's tools."""
    trial = findings.trial
    note = audit_note(trial.state)
    if _doubt_the_recording(findings, trial) or (plan := note.plan) is None:
        findings.doubt("the list of tools was not finished")
        return findings.result("")
    later = {tool.name: tool for tool in note.later}
    read_only = {tool.name: tool.read_only for tool in note.later}
    read_only |= {tool.name: tool.read_only for tool in trial.tools}
    offered = list(dict.fromkeys([*(tool.name for tool in trial.tools), *later]))
    skipped = [name for name, rules in contract.items() if rules.skip]
    for name in dict.fromkeys([*part.selected, *(name for name in contract if name not in skipped)]):
        # With `--tool`, the call that would reveal another may not have been made.
        if name not in offered and name in (part.selected or [name]):
            advice = f"; {suggestion(name, offered)}" if offered else ""
            findings.violation("TOOL_NOT_FOUND", f"the page has no tool {name}{advice}", [], name)
    for name, frames in Counter(tool.name for tool in trial.tools_at(math.inf)).items():
        if frames > 1 and name not in skipped and name in (part.selected or offered):
            findings.doubt(f"{frames} frames offer a tool named {name}, and only one of them is called")
    planned = {each.tool for each in plan}
    exercised = {each.tool for each in plan if each.file and not each.turned_down}.difference(skipped)
    summary = _summary(offered, exercised, planned.difference(skipped), note)
    for name in offered:
        if name in planned or name in skipped or name not in (part.selected or offered):
            continue
        which = f"{name}, which appears after {', '.join(later[name].after)}," if name in later else name
        if name in later and not later[name].reached:
            findings.doubt(f"{summary}; {which} could not be reached")
        elif read_only[name] or (name in contract and contract[name].execute):
            findings.violation("TOOL_NOT_AUDITED", f"{which} was not called in this audit", [], name)
        elif contract:
            findings.violation("TOOL_NOT_AUDITED", f"{which} {_MAY_WRITE}", [], name)
        else:
            findings.doubt(f"{summary}; {which} {_MAY_WRITE} in a contract, which --init writes")
    for each in (each for each in plan if each.tool not in skipped):
        if each.problem:
            findings.violation("INPUT_SYNTHESIS_FAILED", f"{each.tool}: {each.problem}", [], each.tool)
        elif not is_file(trial.cassette.path.parent / each.file):
            findings.doubt(f"the cassette of {each.tool}, {each.file}, is missing")
    if not planned.difference(skipped) and (contract or not offered):
        remedy = "one that may write needs `execute: true` in the contract, and no `skip`"
        why = f"every tool was left out; {remedy}" if offered else "the page offered no tools"
        findings.violation("NO_TOOLS_AUDITED", f"nothing was audited: {why}", [], None)
    return findings.result(summary)


def _summary(offered: list[str], exercised: set[str], called: set[str], note: AuditNote) -> str:
    groups = {
        "found after a call": [tool.name for tool in note.later],
        "not exercised": [name for name in offered if name in called and name not in exercised],
        "skipped": [name for name in offered if name not in called],
        "leading to a page that was not audited": [each.tool for each in note.plan or () if each.leaves],
    }
    details = "; ".join(
        f"{words}: {', '.join(dict.fromkeys(names))}" for words, names in groups.items() if names
    )
    return f"{len(exercised)} of {len(offered)} tools audited" + (f" ({details})" if details else "")


def turned_down(call: Call, effects: Sequence[Observed], rules: ToolContract) -> str | None:
    """What the tool said, if it would not work with an input that the audit made up."""
    if (
        rules.given_inputs
        or call.refused
        or call.status not in ("completed", "error")
        or _was_stopped(effects)
    ):
        return None
    schema = call.tool.input_schema if call.tool else None
    takes_input = call.input or (isinstance(schema, dict) and schema.get("properties"))
    if call.status == "error" and not takes_input and (call.read_only or rules.execute):
        return None  # it was meant to work, and no input is to blame
    return refusal_in(as_told(call.status, call.output, call.error))


def refusal_in(told: Json) -> str | None:
    """A failure, or by a guess that only adds doubt, a short sentence that says no or a form's faults."""
    if failure := failure_in(told):
        return failure
    if isinstance(told := parsed(told), str):
        return told if len(told) <= _LONGEST_NO and _NO.search(told) else None
    faults = told.get("errors") if isinstance(told, dict) else None
    if isinstance(told, list):
        faults = [each for each in told if isinstance(each, dict) and each.keys() >= {"field", "message"}]
    return json.dumps(faults, ensure_ascii=False) if faults and isinstance(faults, list | dict) else None


def _was_stopped(effects: Sequence[Observed]) -> bool:
    """The tool got as far as safe mode lets it."""
    return any(seen.effect.blocked and seen.mutating for seen in effects)


def blocked_reads(effects: Sequence[Observed]) -> list[Observed]:
    return [
        seen
        for seen in effects
        if seen.effect.blocked and seen.effect.kind == "network" and not seen.mutating
    ]


def breaks_a_rule(seen: Observed, rules: ToolContract, read_only: bool) -> bool:
    forbidden = any(matcher.bans(seen) is not False for matcher in rules.forbid)
    return forbidden or bool(blocked_reads([seen])) or (read_only and seen.mutating is not False)


def conclude_call(
    findings: Findings,
    rules: ToolContract,
    part: AuditPart,
    call: Call,
) -> Finding:
    """For the cassette of one call, once `findings` has the rules applied."""
    trial = findings.trial
    effects = [seen for seen in findings.traffic.of_call(call, trial) if call.number in seen.effect.calls]
    cut_short = _doubt_the_recording(findings, trial)
    whose = f"{call.id} {call.name}"
    route = [each.name for each in trial.calls if each.setup and each.parent is None]
    error = call.error or call.status
    error = one_line(error if part.include_values else _QUERY.sub("?…", error), 200)
    held = blocked_reads(effects) if part.unasked else []
    seconds = audit_note(trial.state).timed_out_after
    if part.unasked and rules.skip:
        pass  # `--init` has left it to the user
    elif seconds and part.unasked:  # it may be waiting for a person to agree
        findings.doubt(f"{whose} gave no result in {seconds:g} s", call.id)
    elif seconds:
        findings.violation("EXECUTION_TIMEOUT", f"{whose}: no result in {seconds:g} s", [call.id], call.name)
    elif held:
        message = (
            f"{whose} may write, so {held[0].label} was held back; `execute: true` in a contract sends it"
        )
        findings.doubt(message, held[0].effect.id)
    elif call.refused and route:
        findings.doubt(f"{whose} could not be called after {', '.join(route)}: {error}", call.id)
    elif said := turned_down(call, effects, rules):
        # A result is a value, which a report has only on request.
        said = error if call.status == "error" else one_line(said, 200) if part.include_values else ""
        message = f"{whose} was not exercised: it turned down a made-up input{f' ({said})' * bool(said)}"
        findings.doubt(f"{message}; give it an `input` in a contract", call.id)
    elif call.status == "error" and part.unasked and not rules.execute and _was_stopped(effects):
        pass  # safe mode's answer was not what it expected
    elif call.status in ("error", "cancelled") and not cut_short:
        findings.violation("EXECUTION_FAILED", f"{whose} failed: {error}", [call.id], call.name)
    elif call.status == "pending" and not _sent_its_form(call, effects):
        findings.doubt(f"{whose} never ended", call.id)
    for seen in blocked_reads(effects) if not held else ():
        if not any_holds(each.fits(seen) for each in (*rules.require, *rules.allow)):
            message = (
                f"{whose}: {seen.label} was blocked, so what it does next is not known; `allow` accepts it"
            )
            findings.doubt(message, seen.effect.id)
    given = [each or {} for each in rules.given_inputs]
    if given and call.input not in given and not is_redacted(json.dumps(call.input)):
        findings.doubt(f"{whose} was not called with the contract's input; audit it again", call.id)
    lines = effect_print((seen.effect for seen in effects), site_of_call(call, trial))
    kept = (
        "may write, and had no contract"
        if part.unasked and not rules.model_fields_set
        else "kept the contract"
    )
    after = f" after {', '.join(route)}" if route else ""
    result = findings.result(f"{call.name}{after} {kept}; fingerprint {fingerprint(lines)}")
    result.actual = {"tool": call.name, "fingerprint": fingerprint(lines), "effects": lines}
    if part.include_values:
        result.actual |= {"input": call.input, "output": call.output, "values": _values(effects)}
    return result


def _sent_its_form(call: Call, effects: Sequence[Observed]) -> bool:
    """A form tool would answer from the next page, which safe mode does not load."""
    return bool(call.tool and call.tool.kind == "form") and any(
        seen.effect.kind == "form" for seen in effects
    )


def site_of_call(call: Call, trial: Trial) -> str:
    pages = (page for page in trial.records(Navigated) if page.frame == call.tab and page.at <= call.started)
    return next((origin_of(page.url) for page in reversed(list(pages))), "")


def _values(effects: Sequence[Observed]) -> list[Json]:
    return [
        {"id": effect.id, "target": effect.target, "value": effect.value, "blocked": effect.blocked}
        for effect in (seen.effect for seen in effects)
        if effect.kind != "dom"
    ]
