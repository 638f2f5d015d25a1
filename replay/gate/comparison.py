"""From two reports to the gate's result."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

from replay.gate import rules
from replay.gate.model import ChangedVerdict, ComparedCell, GateResult, Regression, Status
from replay.gate.policy import Policy
from replay.reports import wording
from replay.reports.grouping import CellKey, by_cell, require_tags
from replay.reports.model import FORMAT, Report
from replay.reports.stats import Stats
from replay.reports.trial_report import TrialReport
from replay.words import plural

_Cells = dict[CellKey, list[TrialReport]]


def compare(
    candidate: Report, baseline: Report, policy: Policy | None = None, group_by: Sequence[str] = ()
) -> GateResult:
    """Compare each case in each group. Tags that either report was grouped by are kept apart too."""
    policy = policy or Policy()
    require_tags([*baseline.trials, *candidate.trials], group_by)
    tags = list(dict.fromkeys([*baseline.group_by, *candidate.group_by, *group_by]))
    old, new = (by_cell(_recorded(report), tags) for report in (baseline, candidate))
    regressions = [*_of_the_suite(candidate, baseline), *_of_the_cases(old, new, policy)]
    of_cases = {regression.case: regression.code for regression in regressions}
    cells = []
    for key in dict.fromkeys([*old, *new]):
        cell, found = _compare_cell(key, old.get(key, []), new.get(key, []), policy, of_cases.get(key[0]))
        cells.append(cell)
        regressions += found
    doubts = list(_doubts(candidate, old, cells, policy))
    statuses = Counter(cell.status for cell in cells)
    return GateResult(
        format=FORMAT,
        suite=candidate.suite,
        status="fail" if regressions else "unknown" if doubts else "pass",
        policy=policy,
        summary={status: statuses[status] for status in get_args(Status)},
        regressions=regressions,
        doubts=doubts,
        notes=list(_notes(candidate, baseline, cells)),
        changed_verdicts=list(_changed_verdicts(candidate, baseline)),
        cells=cells,
    )


def _recorded(report: Report) -> list[TrialReport]:
    """A copy of a cassette is no further trial."""
    recorded = (trial for trial in report.trials if trial.case is not None and trial.cassette is not None)
    return list({(each.recording or id(each), each.case, each.verdict): each for each in recorded}.values())


def _of_the_suite(candidate: Report, baseline: Report) -> Iterator[Regression]:
    if candidate.suite != baseline.suite:
        was, now = (repr(report.suite) if report.suite else "unnamed" for report in (baseline, candidate))
        yield Regression("suite_changed", f"the suite was {was}, and is now {now}")


def _of_the_cases(baseline: _Cells, candidate: _Cells, policy: Policy) -> Iterator[Regression]:
    old, new = _definitions(baseline), _definitions(candidate)
    for case, definitions in old.items():
        if case not in new:
            yield Regression("case_missing", "the candidate has no trials of this case", case)
        elif definitions and new[case] and definitions != new[case] and not policy.allow_changed_cases:
            message = (
                "the case was edited; grade the baseline's cassettes again, or use --allow-changed-cases"
            )
            yield Regression("case_definition_changed", message, case)


def _definitions(cells: _Cells) -> dict[str | None, set[str]]:
    found: dict[str | None, set[str]] = {}
    for (case, _), trials in cells.items():
        found.setdefault(case, set()).update(trial.definition for trial in trials if trial.definition)
    return found


def _compare_cell(
    key: CellKey, old: list[TrialReport], new: list[TrialReport], policy: Policy, of_case: str | None
) -> tuple[ComparedCell, list[Regression]]:
    before, after = (Stats.of(trials) if trials else None for trials in (old, new))
    found: list[Regression] = []
    status: Status
    noise = None
    if before is None:
        status, of_case = "added", None
    elif after is None:
        status = "missing"
        if of_case != "case_missing":
            found.append(Regression("cell_missing", "the candidate has no trials in this group"))
    else:
        found += rules.regressions(before, after, policy)
        status = (
            "regressed" if found or of_case else "improved" if rules.improved(before, after) else "unchanged"
        )
        noise = rules.noise(before.passed, after.passed)
    # Chance plays no part when the same recordings are graded twice.
    regraded = {trial.recording or id(trial) for trial in old} == {
        trial.recording or id(trial) for trial in new
    }
    for regression in found:
        regression.case, regression.group = key
        if regraded:
            regression.within_noise = None
    issues = [*filter(None, [of_case]), *(regression.code for regression in found)]
    return ComparedCell(*key, status, before, after, None if regraded else noise, issues), found


def _doubts(candidate: Report, old: _Cells, cells: Sequence[ComparedCell], policy: Policy) -> Iterator[str]:
    if not candidate.trials:
        yield "the candidate has no trials"
    if not any(trial.decided for trials in old.values() for trial in trials):
        yield "the baseline has no trial that passed or failed, so there is nothing to compare with"
    if unknown := candidate.summary["unknown"]:
        yield f"the candidate has {plural(unknown, 'trial')} whose verdict is unknown"
    if (errors := candidate.summary["error"]) and not policy.allow_errors:
        yield f"the candidate has {plural(errors, 'trial')} with an error"
    elif errors:
        for cell in cells:
            if cell.candidate and cell.candidate.verdicts["error"] == cell.candidate.trials:
                yield f"every trial of {wording.label(cell.case, cell.group)} is an error"


def _notes(candidate: Report, baseline: Report, cells: Sequence[ComparedCell]) -> Iterator[str]:
    old, new = (
        [trial.started for trial in report.trials if trial.started] for report in (baseline, candidate)
    )
    if old and new and max(new) < min(old):
        yield "the candidate was recorded before the baseline; are the two reports swapped?"
    for cell in cells:
        if cell.status == "added" and cell.candidate and cell.candidate.verdicts["fail"]:
            name = wording.label(cell.case, cell.group)
            yield f"{name} passes only {cell.candidate.passed}, but is new, so it is not gated"


def _changed_verdicts(candidate: Report, baseline: Report) -> Iterator[ChangedVerdict]:
    earlier = {(trial.case, trial.recording): trial for trial in baseline.trials if trial.recording}
    for trial in candidate.trials:
        before = earlier.get((trial.case, trial.recording or ""))
        if before and before.verdict != trial.verdict:
            cause = before if trial.verdict == "pass" else trial
            reason = next((f"{c.kind}: {c.message}" for c in cause.checks if c.verdict == cause.verdict), "")
            reason = f"no longer {reason}" if cause is before else reason
            yield ChangedVerdict(trial.case, trial.cassette, before.verdict, trial.verdict, reason)
