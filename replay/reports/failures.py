"""Trials that did not pass, grouped by cause. Each is in exactly one group."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence

import msgspec

from replay.reports.causes import cause_of, in_words
from replay.reports.trial_report import TrialReport
from replay.text.words import natural_order
from replay.verdicts import Verdict, severity

_NEIGHBOURS = 20  # on each side in time, among which the nearest passing run is sought


class Example(msgspec.Struct):
    case: str | None
    cassette: str
    check: int  # the position of the one that is the cause, from 0
    passing: str | None  # the cassette of the nearest run of that case that passed


class Failure(msgspec.Struct):
    cause: str
    count: int
    verdict: Verdict
    code: str
    cases: dict[str, int]
    models: dict[str, int]
    also: dict[str, int]  # what else did not pass in these trials
    example: Example
    cassettes: list[str]


def by_cause(trials: Iterable[TrialReport]) -> dict[tuple[Verdict, str], list[TrialReport]]:
    """The largest group first."""
    groups: dict[tuple[Verdict, str], list[TrialReport]] = {}
    for trial in trials:
        if trial.counts and trial.verdict != "pass":
            groups.setdefault((trial.verdict, cause_of(trial).words), []).append(trial)
    return dict(sorted(groups.items(), key=lambda each: (-len(each[1]), severity(each[0][0]), each[0][1])))


def failures_of(trials: Sequence[TrialReport]) -> list[Failure]:
    groups = by_cause(trials)
    passes = _Passes(trials if groups else ())
    return [_failure(verdict, cause, members, passes) for (verdict, cause), members in groups.items()]


def _failure(verdict: Verdict, cause: str, members: list[TrialReport], passes: "_Passes") -> Failure:
    members = sorted(members, key=lambda trial: natural_order(trial.cassette or ""))
    # The clearest example has a passing run to compare with, and little else wrong.
    example = min(members, key=lambda trial: (passes.distance(trial), len(trial.problems)))
    position, passing = cause_of(example).position, passes.nearest(example)
    others = (each for trial in members for each in sorted(set(map(in_words, trial.problems)) - {cause}))
    return Failure(
        cause,
        len(members),
        verdict,
        example.checks[position].code if example.checks else "",
        _tally(trial.case for trial in members),
        _tally(trial.tags.get("model", trial.model) for trial in members),
        _tally(others),
        Example(example.case, example.cassette or "", position, passing.cassette if passing else None),
        [trial.cassette or "" for trial in members],
    )


def _tally(names: Iterable[str | None]) -> dict[str, int]:
    return dict(Counter(filter(None, names)).most_common())


def _start(trial: TrialReport) -> str:
    return trial.started or ""


class _Passes:
    """The runs that passed, in order of time. Those of an audit are of other tools, and so no match."""

    def __init__(self, trials: Iterable[TrialReport]) -> None:
        self._of_case: dict[str | None, list[TrialReport]] = {}
        self._alike: dict[object, list[TrialReport]] = {}
        for trial in sorted(trials, key=_start):
            if trial.verdict == "pass" and trial.counts and not trial.audit:
                self._of_case.setdefault(trial.case, []).append(trial)
                self._alike.setdefault(self._setting(trial), []).append(trial)

    @staticmethod
    def _setting(trial: TrialReport) -> object:
        return trial.case, trial.model, frozenset(trial.tags.items())

    def distance(self, trial: TrialReport) -> int:
        return (self._setting(trial) not in self._alike) + (trial.case not in self._of_case)

    def nearest(self, trial: TrialReport) -> TrialReport | None:
        """Of the same case, with the most tags in common, and then the fewest runs away in time."""
        runs = self._alike.get(self._setting(trial)) or self._of_case.get(trial.case, [])
        place = bisect_left(runs, _start(trial), key=_start)
        near = range(max(0, place - _NEIGHBOURS), min(len(runs), place + _NEIGHBOURS))
        best = min(
            near,
            key=lambda at: (-len(runs[at].tags.items() & trial.tags.items()), abs(at + 0.5 - place)),
            default=None,
        )
        return None if best is None else runs[best]
