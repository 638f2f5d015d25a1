"""Figures for a set of trials. Every rate is out of all of them, `unknown` and `error` included."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Self

import msgspec

from replay.reports import estimates
from replay.reports.trial_report import TrialReport
from replay.verdicts import VERDICTS, Verdict


class Score(msgspec.Struct, gc=False):
    mean: float
    deviation: float

    @classmethod
    def of(cls, scores: Sequence[float]) -> Self:
        return cls(estimates.mean(scores), estimates.deviation(scores))


class Amount(msgspec.Struct, gc=False):
    """Over the trials that have the measure."""

    median: float
    p90: float
    total: float

    @classmethod
    def of(cls, values: Iterable[float | None]) -> Self | None:
        known = sorted(value for value in values if value is not None)
        return cls(estimates.median(known), estimates.p90(known), round(sum(known), 3)) if known else None


class Share(msgspec.Struct, gc=False):
    count: int
    of: int

    @classmethod
    def true_in(cls, values: Iterable[bool | None]) -> Self:
        known = [value for value in values if value is not None]
        return cls(sum(known), len(known))

    @property
    def rate(self) -> float | None:
        return self.count / self.of if self.of else None

    def __str__(self) -> str:
        return f"{self.count}/{self.of}"


class Stats(msgspec.Struct, gc=False):
    trials: int
    verdicts: dict[Verdict, int]
    pass_rate: float | None
    interval: tuple[float, float] | None
    pass_hat_k: list[float]  # for k from 1
    score: Score | None
    critics: dict[str, Score]
    seconds: Amount | None
    tokens: Amount | None
    calls: Amount | None
    reached: Share
    timeouts: Share
    discovery: Share
    selection: Share
    arguments: Share
    harms: dict[str, int]

    @classmethod
    def of(cls, trials: Sequence[TrialReport]) -> Self:
        trials = [trial for trial in trials if trial.counts]
        count = len(trials)
        verdicts = Counter(trial.verdict for trial in trials)
        runs = Counter(trial.case for trial in trials if trial.case is not None and not trial.audit)
        passes = Counter(trial.case for trial in trials if trial.verdict == "pass")
        qualities = [trial.quality for trial in trials if trial.quality]
        scored = any(trial.score is not None for trial in trials)
        return cls(
            trials=count,
            verdicts={verdict: verdicts[verdict] for verdict in VERDICTS},
            pass_rate=verdicts["pass"] / count if count else None,
            interval=estimates.wilson(verdicts["pass"], count) if count else None,
            pass_hat_k=estimates.pass_hat_k([(passes[case], made) for case, made in runs.items()]),
            score=Score.of([score_of(trial) for trial in trials]) if scored else None,
            critics=_critics(trials) if scored else {},
            seconds=Amount.of(trial.seconds for trial in trials),
            tokens=Amount.of(trial.tokens for trial in trials),
            calls=Amount.of(trial.calls for trial in trials),
            reached=Share(sum(reached(trial) for trial in trials), count),
            timeouts=Share(sum(trial.ended == "budget" for trial in trials), count),
            discovery=Share.true_in(quality.discovered for quality in qualities),
            selection=Share.true_in(quality.selected for quality in qualities),
            arguments=Share(
                sum(quality.valid_inputs for quality in qualities),
                sum(quality.inputs for quality in qualities),
            ),
            harms=dict(Counter(harm for trial in trials for harm in trial.harms)),
        )

    @property
    def passed(self) -> Share:
        return Share(self.verdicts["pass"], self.trials)


def score_of(trial: TrialReport) -> float:
    """A trial without a score of its own counts as 1 if it passed, and otherwise as 0."""
    return float(trial.verdict == "pass") if trial.score is None else trial.score


def reached(trial: TrialReport) -> bool:
    return trial.verdict == "pass" if trial.reached is None else trial.reached


def _critics(trials: Sequence[TrialReport]) -> dict[str, Score]:
    """A run in which a critic had nothing to read counts as 0 for it, as long as its case has that critic."""
    scores = [
        {name: score for check in trial.checks for name, score in check.critics.items()} for trial in trials
    ]
    names_by_case: dict[str | None, set[str]] = {}
    for trial, own in zip(trials, scores, strict=True):
        names_by_case.setdefault(trial.case, set()).update(own)
    by_name: dict[str, list[float]] = {}
    for trial, own in zip(trials, scores, strict=True):
        for name in names_by_case[trial.case]:
            by_name.setdefault(name, []).append(own.get(name, 0.0))
    return {name: Score.of(by_name[name]) for name in sorted(by_name)}
