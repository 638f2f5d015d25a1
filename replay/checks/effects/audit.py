"""What the `contract` check asks of an audit's cassettes: that each tool was called, and ran to its end."""

import json
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Json, Navigated
from replay.checks.effects.findings import Findings
from replay.checks.effects.fingerprints import effect_print, fingerprint
from replay.checks.effects.matcher import Observed
from replay.checks.finding import Finding
from replay.checks.truth import any_holds
from replay.terminal_text import one_line
from replay.trial.audit import AuditPart, audit_note
from replay.trial.calls import Call
from replay.trial.trial import Trial
from replay.urls import origin_of
from replay.words import suggestion

if TYPE_CHECKING:
    from replay.checks.effects.checks import ToolContract

_QUERY = re.compile(r"\?[^\s=]+=\S*")


def _doubt_the_recording(findings: Findings, trial: Trial) -> bool:
    if trial.ended and trial.ended.reason != "finished":
        findings.doubt(f"the audit did not finish ({trial.ended.reason})")
        return True
    return findings.doubt_gaps("tools", "calls", "network", "effects", "dom")


def grade_coverage(contract: Mapping[str, "ToolContract"], part: AuditPart, findings: Findings) -> Finding:
    """For the cassette that lists the page's tools."""
    trial = findings.trial
    plan = audit_note(trial.state).plan
    if _doubt_the_recording(findings, trial) or plan is None:
        findings.doubt("the list of tools was not finished")
        return findings.result("")
    offered = {tool.name: tool for tool in trial.tools}
    skipped = [name for name, rules in contract.items() if rules.skip]
    for name in dict.fromkeys([*part.selected, *(name for name in contract if name not in skipped)]):
        if name not in offered:
            advice = f"; {suggestion(name, offered)}" if offered else ""
            findings.violation("TOOL_NOT_FOUND", f"the page has no tool {name}{advice}", [], name)
    for name, frames in Counter(tool.name for tool in trial.tools_at(math.inf)).items():
        if frames > 1 and name not in skipped and name in (part.selected or offered):
            findings.doubt(f"{frames} frames offer a tool named {name}, and only one of them is called")
    planned = {each.tool for each in plan}
    for name, tool in offered.items():
        if name not in planned and name not in skipped and name in (part.selected or offered):
            may_run = tool.read_only or (name in contract and contract[name].execute)
            why = (
                "was not called in this audit"
                if may_run
                else "may write; give it `execute: true` or `skip: true`"
            )
            findings.violation("TOOL_NOT_AUDITED", f"{name} {why}", [], name)
    for each in (each for each in plan if each.tool not in skipped):
        if each.problem:
            findings.violation("INPUT_SYNTHESIS_FAILED", f"{each.tool}: {each.problem}", [], each.tool)
        elif not (trial.cassette.path.parent / each.file).is_file():
            findings.doubt(f"the cassette of {each.tool}, {each.file}, is missing")
    if not (audited := planned.difference(skipped)):
        remedy = "one that may write needs `execute: true` in the contract, and no `skip`"
        why = f"every tool was left out; {remedy}" if offered else "the page offered no tools"
        findings.violation("NO_TOOLS_AUDITED", f"nothing was audited: {why}", [], None)
    left_out = [name for name in offered if name not in audited]
    note = f" (skipped: {', '.join(left_out)})" if left_out else ""
    return findings.result(f"{len(audited)} of {len(offered)} tools audited{note}")


def conclude_call(
    findings: Findings,
    rules: "ToolContract",
    part: AuditPart,
    call: Call,
) -> Finding:
    """For the cassette of one call, once `findings` has the rules applied."""
    trial = findings.trial
    effects = [seen for seen in findings.traffic.of_call(call, trial) if call.number in seen.effect.calls]
    cut_short = _doubt_the_recording(findings, trial)
    whose = f"{call.id} {call.name}"
    if seconds := audit_note(trial.state).timed_out_after:
        findings.violation("EXECUTION_TIMEOUT", f"{whose}: no result in {seconds:g} s", [call.id], call.name)
    elif call.status in ("error", "cancelled") and not cut_short:
        error = call.error or call.status
        error = one_line(error if part.include_values else _QUERY.sub("?…", error), 200)
        findings.violation("EXECUTION_FAILED", f"{whose} failed: {error}", [call.id], call.name)
    elif call.status == "pending" and not _sent_its_form(call, effects):
        findings.doubt(f"{whose} never ended", call.id)
    for seen in effects:
        declared = any_holds(each.fits(seen) for each in (*rules.require, *rules.allow))
        if seen.effect.blocked and seen.effect.kind == "network" and not seen.mutating and not declared:
            message = (
                f"{whose}: {seen.label} was blocked, so what it does next is not known; `allow` accepts it"
            )
            findings.doubt(message, seen.effect.id)
    given = [each or {} for each in rules.given_inputs]
    if given and call.input not in given and not is_redacted(json.dumps(call.input)):
        findings.doubt(f"{whose} was not called with the contract's input; audit it again", call.id)
    lines = effect_print((seen.effect for seen in effects), site_of_call(call, trial))
    result = findings.result(f"{call.name} kept the contract; fingerprint {fingerprint(lines)}")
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
