"""Whether groups differ by more than noise, and which tags are worth grouping by."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from replay.reports.estimates import percent, within_noise
from replay.reports.grouping import Grouping, group_of
from replay.reports.model import Group, Report, groups_of
from replay.text.words import natural_order

_MOST_TAGS, _MOST_VALUES = 6, 20


class Comparison(NamedTuple):
    pair: tuple[str, str]  # the names of two groups
    words: str  # what follows them; it holds no recorded text
    real: bool  # more than noise


class Offer(NamedTuple):
    tag: str
    groups: list[Group]
    comparisons: list[Comparison]


def varying_tags(report: Report) -> list[str]:
    """Those that it is not grouped by, `model` first. One with a value for each trial groups nothing."""
    trials = [trial for trial in report.trials if trial.counts and trial.case]
    tags = {tag for trial in trials for tag in trial.tags}.difference(report.group_by)
    most = min(_MOST_VALUES, len(trials) - 1)
    varying = [tag for tag in tags if 1 < len({trial.tags.get(tag) for trial in trials}) <= most]
    return sorted(varying, key=lambda tag: (tag != "model", natural_order(tag)))[:_MOST_TAGS]


def offers(report: Report) -> Iterator[Offer]:
    trials = [trial for trial in report.trials if trial.counts and trial.case]
    for tag in varying_tags(report):
        grouping = Grouping([tag])
        groups = groups_of(trials, grouping)
        yield Offer(tag, groups, _compare(report, groups, grouping))


def comparisons(report: Report) -> list[Comparison]:
    return _compare(report, report.groups, Grouping(report.group_by, report.baseline))


def _compare(report: Report, groups: Sequence[Group], grouping: Grouping) -> list[Comparison]:
    """Each group against the baseline, or else against the best."""
    groups = [group for group in groups if group.stats.trials]
    if len(groups) < 2 or grouping.baseline not in (None, groups[0].name):
        return []
    cases: dict[str | None, set[str | None]] = {}
    for trial in report.trials:
        if trial.counts:
            cases.setdefault(group_of(trial, grouping.by), set()).add(trial.case)
    chosen = grouping.baseline is not None
    base = groups[0] if chosen else max(groups, key=lambda group: group.stats.pass_rate or 0)
    # The best was picked after the fact, so any pair could have been the one that we compare.
    tests = 1 if chosen else math.comb(len(groups), 2)
    found = []
    for group in (group for group in groups if group is not base):
        a, b = group.stats.passed, base.stats.passed
        real = not within_noise(a.count, a.of, b.count, b.of, tests)
        words = f"{percent(a.count / a.of)} against {percent(b.count / b.of)} passed. "
        if real:
            words += "The difference is more than noise"
        elif a.rate == b.rate:
            words += "There is no difference"
        else:
            words += "The difference is within noise: these runs cannot tell them apart"
        if cases[group.name] != cases[base.name]:
            words += ". They did not run the same cases"
        found.append(Comparison((group.name, base.name), f"{words}.", real))
    return found
