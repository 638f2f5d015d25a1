"""The report. As JSON it has exactly this shape, which other people's scripts rely on."""

from collections.abc import Iterator, Sequence
from typing import Self

import msgspec

from replay.errors import InputError
from replay.reports.estimates import within_noise
from replay.reports.grouping import Grouping, by_cell, group_of, require_tags
from replay.reports.pass_rules import PASS_RULES, PassRule
from replay.reports.stats import Amount, Stats
from replay.reports.trial_report import TrialReport
from replay.verdicts import Verdict, overall
from replay.words import suggestion

FORMAT = 1
EXIT_CODES: dict[Verdict, int] = {"pass": 0, "fail": 1, "unknown": 3, "error": 3}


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
    def between(cls, baseline: Stats, other: Stats) -> Self:
        before, after = baseline.passed, other.passed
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


class Group(msgspec.Struct, omit_defaults=True):
    name: str
    stats: Stats
    difference: Difference | None = None


class Report(msgspec.Struct, omit_defaults=True):
    format: int
    suite: str | None
    verdict: Verdict
    summary: dict[Verdict, int]  # counts trials
    pass_rule: PassRule
    group_by: list[str]
    baseline: str | None
    stats: Stats
    groups: list[Group]
    cases: list[Cell]
    trials: list[TrialReport]
    places: dict[str, Place] = {}  # by case

    @classmethod
    def of(
        cls, trials: list[TrialReport], suite: str | None = None, grouping: Grouping | None = None
    ) -> Self:
        grouping = grouping or Grouping()
        require_tags(trials, grouping.by)
        groups = _groups(trials, grouping)
        cells = _cells(trials, grouping)
        stats = Stats.of(trials)
        return cls(
            format=FORMAT,
            suite=suite,
            verdict=overall({cell.verdict for cell in cells}),
            summary=stats.verdicts,
            pass_rule=grouping.pass_rule,
            group_by=list(grouping.by),
            baseline=grouping.baseline,
            stats=stats,
            groups=groups,
            cases=cells,
            trials=trials,
        )

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    def cells_with_trials(self) -> Iterator[tuple[Cell, list[TrialReport]]]:
        runs = by_cell(self.trials, self.group_by)
        return ((cell, runs[cell.case, cell.group]) for cell in self.cases)


def median_ratio(before: Amount | None, after: Amount | None) -> float | None:
    return after.median / before.median if before and after and before.median else None


def _cells(trials: Sequence[TrialReport], grouping: Grouping) -> list[Cell]:
    cells = {}
    for (case, group), runs in by_cell(trials, grouping.by).items():
        verdict, warning = PASS_RULES[grouping.pass_rule](runs)
        cells[case, group] = Cell(case, group, verdict, Stats.of(runs), warning)
    for cell in cells.values():
        if cell.group != grouping.baseline and (baseline := cells.get((cell.case, grouping.baseline))):
            cell.difference = Difference.between(baseline.stats, cell.stats)
    return sorted(
        cells.values(),
        key=lambda cell: (
            cell.case is None,
            cell.case or "",
            cell.group != grouping.baseline,
            cell.group or "",
        ),
    )


def _groups(trials: Sequence[TrialReport], grouping: Grouping) -> list[Group]:
    """The baseline first, then by name."""
    members: dict[str, list[TrialReport]] = {}
    for trial in trials:
        if (name := group_of(trial, grouping.by)) is not None:
            members.setdefault(name, []).append(trial)
    names = sorted(members, key=lambda name: (name != grouping.baseline, name))
    groups = [Group(name, Stats.of(members[name])) for name in names]
    if grouping.baseline is not None and trials:
        if grouping.baseline not in members:
            hint = suggestion(grouping.baseline, names) if names else "name a tag to group by"
            raise InputError(f"there is no group {grouping.baseline!r} to be the baseline; {hint}")
        for group in groups[1:]:
            group.difference = Difference.between(groups[0].stats, group.stats)
    return groups
