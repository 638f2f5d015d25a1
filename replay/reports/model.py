"""The report. As JSON it has exactly this shape, which other people's scripts rely on."""

from collections.abc import Iterator, Sequence
from typing import Self

import msgspec

from replay.errors import InputError
from replay.reports.audited_tools import AuditedTool, tools_of
from replay.reports.copies import mark_copies
from replay.reports.estimates import within_noise
from replay.reports.failures import Failure, failures_of
from replay.reports.gate_result import EXIT_CODES, GateResult
from replay.reports.grouping import Grouping, by_cell, group_of, require_tags
from replay.reports.labelled import Labelled, against_labels
from replay.reports.pass_rules import PASS_RULES, PassRule
from replay.reports.stats import Amount, Stats
from replay.reports.trial_report import TrialReport
from replay.text.words import natural_order, suggestion
from replay.verdicts import Verdict, overall

FORMAT = 1


class Place(msgspec.Struct, omit_defaults=True):
    """Where a case is written."""

    file: str
    line: int = 1
    checks: list[int] = []  # the line of each, where the file lists them one by one
    tools: dict[str, int] = {}  # the line of each tool's contract


class Difference(msgspec.Struct):
    """From the baseline group."""

    pass_rate: float
    within_noise: bool
    seconds_ratio: float | None  # of the medians
    tokens_ratio: float | None

    @classmethod
    def between(cls, baseline: Stats, other: Stats) -> Self | None:
        before, after = baseline.passed, other.passed
        if not (before.of and after.of):
            return None
        return cls(
            after.count / after.of - before.count / before.of,
            within_noise(before.count, before.of, after.count, after.of),
            median_ratio(baseline.seconds, other.seconds),
            median_ratio(baseline.tokens, other.tokens),
        )


class Cell(msgspec.Struct, omit_defaults=True):
    """The runs of one case in one group."""

    case: str | None
    group: str | None
    verdict: Verdict  # by the pass rule
    stats: Stats
    warning: bool = False  # a failure that came close
    difference: Difference | None = None
    not_run: bool = False  # so its verdict is `unknown`, and it is in no figure


class Group(msgspec.Struct, omit_defaults=True):
    name: str
    stats: Stats
    difference: Difference | None = None


class Report(msgspec.Struct, omit_defaults=True, kw_only=True):
    format: int
    gate: GateResult | None = None
    suite: str | None
    verdict: Verdict  # the gate's if there is one, so that it always agrees with the exit code
    summary: dict[Verdict, int]  # counts trials
    failures: list[Failure]
    audit: list[AuditedTool] | None = None
    labels: Labelled | None = None
    pass_rule: PassRule
    group_by: list[str]
    baseline: str | None
    stats: Stats
    groups: list[Group]
    cases: list[Cell]
    trials: list[TrialReport]
    places: dict[str, Place] = {}  # by case
    copies: int = 0  # entries of `trials` that repeat another's recording, and are in no figure

    @classmethod
    def of(
        cls, trials: list[TrialReport], suite: str | None = None, grouping: Grouping | None = None
    ) -> Self:
        grouping = grouping or Grouping()
        require_tags(trials, grouping.by)
        trials = mark_copies(trials)
        groups = groups_of(trials, grouping)
        cells = _cells(trials, grouping)
        stats = Stats.of(trials)
        return cls(
            format=FORMAT,
            suite=suite,
            verdict=overall({cell.verdict for cell in cells}),
            summary=stats.verdicts,
            failures=failures_of(trials),
            audit=tools_of(trials),
            labels=against_labels(trials),
            pass_rule=grouping.pass_rule,
            group_by=list(grouping.by),
            baseline=grouping.baseline,
            stats=stats,
            groups=groups,
            cases=cells,
            trials=trials,
            copies=sum(trial.copy_of is not None for trial in trials),
        )

    def gated(self, result: GateResult) -> Self:
        """With the gate's result, which every format then shows first."""
        return msgspec.structs.replace(self, gate=result, verdict=result.status)

    @property
    def originals(self) -> list[TrialReport]:
        return [trial for trial in self.trials if trial.copy_of is None]

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    def cells_with_trials(self) -> Iterator[tuple[Cell, list[TrialReport]]]:
        runs = by_cell(self.originals, self.group_by)
        return ((cell, runs[cell.case, cell.group]) for cell in self.cases)


def median_ratio(before: Amount | None, after: Amount | None) -> float | None:
    return after.median / before.median if before and after and before.median else None


def _cells(trials: Sequence[TrialReport], grouping: Grouping) -> list[Cell]:
    cells = {}
    for (case, group), runs in by_cell(
        (each for each in trials if each.copy_of is None), grouping.by
    ).items():
        verdict, warning = PASS_RULES[grouping.pass_rule](runs)
        stats = Stats.of(runs)
        cells[case, group] = Cell(case, group, verdict, stats, warning, not_run=not stats.trials)
    for cell in cells.values():
        if cell.group != grouping.baseline and (baseline := cells.get((cell.case, grouping.baseline))):
            cell.difference = Difference.between(baseline.stats, cell.stats)
    return sorted(
        cells.values(),
        key=lambda cell: (
            cell.case is None,
            natural_order(cell.case or ""),
            cell.group != grouping.baseline,
            natural_order(cell.group or ""),
        ),
    )


def groups_of(trials: Sequence[TrialReport], grouping: Grouping) -> list[Group]:
    """The baseline first, then by name."""
    members: dict[str, list[TrialReport]] = {}
    for trial in trials:
        if (name := group_of(trial, grouping.by)) is not None:
            members.setdefault(name, []).append(trial)
    names = sorted(members, key=lambda name: (name != grouping.baseline, natural_order(name)))
    groups = [Group(name, Stats.of(members[name])) for name in names]
    if grouping.baseline is not None and trials:
        if grouping.baseline not in members:
            hint = suggestion(grouping.baseline, names) if names else "name a tag to group by"
            raise InputError(f"there is no group {grouping.baseline!r} to be the baseline; {hint}")
        for group in groups[1:]:
            group.difference = Difference.between(groups[0].stats, group.stats)
    return groups
