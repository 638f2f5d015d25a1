"""From the verdicts of a case's runs to the verdict of the case."""

from collections.abc import Callable, Sequence
from typing import Literal

from replay.reports.estimates import mean
from replay.reports.stats import score_of
from replay.reports.trial_report import Thresholds, TrialReport
from replay.verdicts import Verdict, overall

PassRule = Literal["all", "majority", "mean", "last"]
_Outcome = tuple[Verdict, bool]  # and whether a failure came close

_ROUNDING = 1e-9


def _all(runs: Sequence[TrialReport]) -> _Outcome:
    verdict = overall({run.verdict for run in runs})
    return verdict, verdict == "fail" and all(run.verdict == "pass" or run.came_close for run in runs)


def _last(runs: Sequence[TrialReport]) -> _Outcome:
    # A cassette that could not be read has no time, and may well be the latest.
    last = max(reversed(runs), key=lambda run: (run.started is None, run.started or ""))
    return last.verdict, last.came_close


def _majority(runs: Sequence[TrialReport]) -> _Outcome:
    needed = len(runs) // 2 + 1
    passes = sum(run.verdict == "pass" for run in runs)
    if passes >= needed:
        return "pass", False
    if sum(run.verdict != "fail" for run in runs) >= needed:
        return _undecided(runs)
    return "fail", passes + sum(run.came_close for run in runs) >= needed


def _mean(runs: Sequence[TrialReport]) -> _Outcome:
    rubric = next((run.rubric for run in runs if run.rubric), Thresholds())
    score = mean([score_of(run) for run in runs]) + _ROUNDING
    # Under a threshold of 0 any mean will do, but some run must still have passed.
    if score >= rubric.passing and any(run.verdict == "pass" for run in runs):
        return "pass", False
    at_best = mean([score_of(run) if run.decided else 1 for run in runs]) + _ROUNDING
    if at_best >= rubric.passing and not all(run.decided for run in runs):
        return _undecided(runs)
    return "fail", rubric.close <= score < rubric.passing


def _undecided(runs: Sequence[TrialReport]) -> _Outcome:
    """The runs that are `unknown` or `error` could tip it either way."""
    return overall({run.verdict for run in runs if not run.decided}), False


PASS_RULES: dict[PassRule, Callable[[Sequence[TrialReport]], _Outcome]] = {
    "all": _all,
    "majority": _majority,
    "mean": _mean,
    "last": _last,
}
