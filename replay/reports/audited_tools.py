"""An audit's report: what each tool did, worst first."""

from collections.abc import Sequence

import msgspec

from replay.reports.trial_report import Audited, TrialReport
from replay.text.words import natural_order
from replay.verdicts import CheckResult, Verdict, overall, severity


class AuditedTool(msgspec.Struct):
    name: str
    verdict: Verdict | None = None  # None if it was left out
    read_only: bool | None = None  # what it claims
    effects: list[str] = []
    harms: list[str] = []
    problems: list[str] = []
    cassettes: list[str] = []  # of its calls, the worst first


def tools_of(trials: Sequence[TrialReport]) -> list[AuditedTool] | None:
    """None unless it is an audit. A cassette that could not be graded may be of one."""
    counted = [trial for trial in trials if trial.counts]
    if not any(trial.audit for trial in counted) or any(
        each.recording and not each.audit for each in counted
    ):
        return None
    tools: dict[str, AuditedTool] = {}

    def tool(name: str, verdict: Verdict | None = None) -> AuditedTool:
        row = tools.setdefault(name, AuditedTool(name))
        row.verdict = overall({verdict, row.verdict or verdict}) if verdict else row.verdict
        return row

    for trial in sorted(counted, key=lambda trial: severity(trial.verdict)):
        if trial.audit and trial.audit.tool is not None:
            row = tool(trial.audit.tool, trial.verdict)
            row.read_only = trial.audit.read_only
            row.cassettes.append(trial.cassette or "")
            row.effects = sorted(
                {*row.effects, *(each for check in trial.checks for each in _effects(check))}
            )
            row.harms += trial.harms
            row.problems += [check.message for check in trial.problems]
        elif trial.audit:
            for name in trial.tools:
                tool(name)
            for found in (each for check in trial.checks for each in check.violations):
                if found.tool is not None:
                    tool(found.tool, "fail").problems.append(found.message)
    return sorted(tools.values(), key=_worst_first)


def _worst_first(tool: AuditedTool) -> tuple[object, ...]:
    lied = bool(tool.read_only and tool.harms)
    beyond_the_page = sum(not effect.startswith("dom:") for effect in tool.effects)
    rank = severity(tool.verdict or "unknown"), tool.verdict is None
    return rank, not lied, -len(tool.harms), -beyond_the_page, natural_order(tool.name)


def _print_of(check: CheckResult) -> tuple[str, list[str]] | None:
    match check.actual:
        case {"tool": str(tool), "fingerprint": _, "effects": list(effects)} if check.kind == "contract":
            return tool, [each for each in effects if isinstance(each, str)]
    return None


def _effects(check: CheckResult) -> list[str]:
    return found[1] if (found := _print_of(check)) else []


def mark_an_older_audit(trials: Sequence[TrialReport]) -> None:
    """Its report has no `audit`, but the result of each call names its tool."""
    names = [next((found[0] for found in map(_print_of, trial.checks) if found), None) for trial in trials]
    if any(names) and not any(trial.audit for trial in trials):
        for trial, name in zip(trials, names, strict=True):
            if any(check.kind == "contract" for check in trial.checks):
                trial.audit = Audited(name)
