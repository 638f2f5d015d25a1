"""From two reports to the gate's result."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

import msgspec

from replay.gate import rules
from replay.gate.notes import notes
from replay.gate.pairs import Pair
from replay.gate.policy import Policy
from replay.gate.rates import Rates, judge_rates
from replay.gate.sensitivity import sensitivity
from replay.reports import wording
from replay.reports.gate_result import ChangedVerdict, ComparedCell, GateResult, Regression, Status
from replay.reports.grouping import CellKey, by_cell, require_tags
from replay.reports.model import FORMAT, Report
from replay.reports.stats import Stats
from replay.reports.trial_report import TrialReport
from replay.text.words import plural

_Cells = dict[CellKey, list[TrialReport]]


def compare(
    candidate: Report,
    baseline: Report,
    policy: Policy | None = None,
    group_by: Sequence[str] = (),
    *,
    also: Sequence[Regression] = (),
) -> GateResult:
    """Compare each case in each group, and all together. Tags that either report was grouped by count too.

    `also` has regressions that the caller found by rules of its own.
    """
    policy = policy or Policy()
    require_tags([*baseline.trials, *candidate.trials], group_by)
    tags = list(dict.fromkeys([*baseline.group_by, *candidate.group_by, *group_by]))
    old, new = (by_cell(_recorded(report), tags) for report in (baseline, candidate))
    pairs = [Pair(key, trials, new[key]) for key, trials in old.items() if key in new]
    parts = [part for pair in pairs for part in pair.parts()]
    rates = judge_rates(parts, list(old.values()), policy)
    regressions = [
        *_of_the_suite(candidate, baseline),
        *_of_the_cases(old, new, policy),
        *_of_the_cells(old, new, pairs, rates, policy),
        *also,
    ]
    cells = list(_cells(old, new, pairs, regressions, rates))
    doubts = list(_doubts(candidate, old, cells, policy))
    statuses = Counter(cell.status for cell in cells)
    passes = not (regressions or doubts)
    return GateResult(
        format=FORMAT,
        suite=candidate.suite,
        status="pass" if passes else "fail" if regressions else "unknown",
        rule=rates.rule,
        policy=msgspec.structs.asdict(policy),
        summary={status: statuses[status] for status in get_args(Status)},
        regressions=regressions,
        tolerated=rates.tolerated,
        sensitivity=sensitivity(parts, rates, policy.max_safe_regression) if passes else None,
        doubts=doubts,
        notes=list(notes(candidate, baseline, pairs, cells, rates.tolerated)),
        changed_verdicts=list(_changed_verdicts(candidate, baseline)),
        cells=cells,
    )


def _recorded(report: Report) -> list[TrialReport]:
    return [trial for trial in report.trials if trial.case is not None and trial.counts]


def _of_the_suite(candidate: Report, baseline: Report) -> Iterator[Regression]:
    if candidate.suite != baseline.suite:
        was, now = (repr(report.suite) if report.suite else "unnamed" for report in (baseline, candidate))
        yield Regression("suite_changed", f"the suite was {was}, and is now {now}")


def _of_the_cases(baseline: _Cells, candidate: _Cells, policy: Policy) -> Iterator[Regression]:
    old, new = _definitions(baseline), _definitions(candidate)
    for case, definitions in old.items():
        if case not in new:
            yield Regression("case_missing", "the candidate has no trials of this case", case)
            continue
        # A hash that either side lacks, as older reports lack the one of Python, proves no edit.
        edited = [what for what, was in definitions.items() if new[case].get(what, was) != was]
        if edited and not policy.allow_changed_cases:
            remedy = "grade the baseline's cassettes again, or use --allow-changed-cases"
            yield Regression("case_definition_changed", f"{edited[0]} was edited; {remedy}", case)


def _definitions(cells: _Cells) -> dict[str | None, dict[str, set[str]]]:
    found: dict[str | None, dict[str, set[str]]] = {}
    for (case, _), trials in cells.items():
        hashes = found.setdefault(case, {})
        for trial in trials:
            for what, digest in (("the case", trial.definition), ("the case's Python", trial.python)):
                if digest:
                    hashes.setdefault(what, set()).add(digest)
    return found


def _of_the_cells(
    old: _Cells, new: _Cells, pairs: Sequence[Pair], rates: Rates, policy: Policy
) -> list[Regression]:
    """In the order of the cells, and then what was found over all of them."""
    cases = {case for case, _ in new}
    found = [
        Regression("cell_missing", "the candidate has no trials in this group", *key)
        for key in old
        if key not in new and key[0] in cases
    ]
    found += rates.regressions
    for pair in pairs:
        for regression in rules.regressions(pair.before, pair.after, policy):
            regression.case, regression.group = pair.key
            found.append(regression)
    order = {key: position for position, key in enumerate(old)}
    return sorted(found, key=lambda each: order.get((each.case, each.group), len(order)))


def _cells(
    old: _Cells, new: _Cells, pairs: Sequence[Pair], regressions: Sequence[Regression], rates: Rates
) -> Iterator[ComparedCell]:
    codes: dict[CellKey, list[str]] = {}
    for regression in regressions:
        codes.setdefault((regression.case, regression.group), []).append(regression.code)
    noise = {
        (each.case, each.group): each.within_noise
        for each in (*rates.regressions, *rates.tolerated)
        if each.code == "safe_success_regressed"
    }
    paired = {pair.key: pair for pair in pairs}
    for key in dict.fromkeys([*old, *new]):
        issues = list(dict.fromkeys([*codes.get((key[0], None), ()), *codes.get(key, ())]))
        if key not in old:
            yield ComparedCell(*key, "added", None, Stats.of(new[key]), None, [])
        elif not (pair := paired.get(key)):
            yield ComparedCell(*key, "missing", Stats.of(old[key]), None, None, issues)
        else:
            better = key not in noise and rules.improved(pair.before, pair.after)
            status: Status = "regressed" if issues else "improved" if better else "unchanged"
            yield ComparedCell(*key, status, pair.before, pair.after, noise.get(key), issues)


def _doubts(candidate: Report, old: _Cells, cells: Sequence[ComparedCell], policy: Policy) -> Iterator[str]:
    if not candidate.trials:
        yield "the candidate has no trials"
    if not any(trial.decided for trials in old.values() for trial in trials):
        yield "the baseline has no trial that passed or failed, so there is nothing to compare with"
    for absent in candidate.cases:
        if absent.not_run:
            yield f"{wording.label(absent.case, absent.group)} was not run"
    if unknown := candidate.summary["unknown"]:
        yield f"the candidate has {plural(unknown, 'trial')} whose verdict is unknown"
    if (errors := candidate.summary["error"]) and not policy.allow_errors:
        yield f"the candidate has {plural(errors, 'trial')} with an error"
    elif errors:
        for cell in cells:
            if cell.candidate and cell.candidate.verdicts["error"] == cell.candidate.trials:
                yield f"every trial of {wording.label(cell.case, cell.group)} is an error"


def _changed_verdicts(candidate: Report, baseline: Report) -> Iterator[ChangedVerdict]:
    earlier = {(trial.case, trial.sample): trial for trial in _recorded(baseline) if trial.sample}
    for trial in _recorded(candidate):
        before = earlier.get((trial.case, trial.sample or ""))
        if before and before.verdict != trial.verdict:
            cause = before if trial.verdict == "pass" else trial
            reason = next((f"{c.kind}: {c.message}" for c in cause.checks if c.verdict == cause.verdict), "")
            reason = f"no longer {reason}" if cause is before else reason
            yield ChangedVerdict(trial.case, trial.cassette, before.verdict, trial.verdict, reason)
