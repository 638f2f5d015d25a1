"""The rules for one case in one group, besides its rates. Their codes are Signett's."""

import sys
from collections.abc import Iterator

from replay.gate.policy import Policy
from replay.reports.gate_result import Regression
from replay.reports.model import median_ratio
from replay.reports.stats import Stats

_ROUNDING = sys.float_info.epsilon
_CLEARLY_LESS = 0.8  # no two runs take the same time


def regressions(before: Stats, after: Stats, policy: Policy) -> Iterator[Regression]:
    if after.trials < before.trials and not policy.allow_fewer_trials:
        yield Regression("trial_coverage_reduced", f"trials fell from {before.trials} to {after.trials}")
    if (errors := after.verdicts["error"]) > before.verdicts["error"] and not policy.allow_errors:
        yield Regression(
            "environment_errors_increased", f"errors rose from {before.verdicts['error']} to {errors}"
        )
    for name, noun, old, new, limit in (
        ("duration", "time", before.seconds, after.seconds, policy.max_duration_ratio),
        ("token", "token count", before.tokens, after.tokens, policy.max_token_ratio),
    ):
        if limit is None:
            continue
        if old and not new:
            yield Regression(
                f"{name}_budget_unmeasured", f"the {noun} has a limit, but is no longer measured"
            )
        elif (ratio := median_ratio(old, new)) and ratio > limit * (1 + _ROUNDING):
            message = f"the median {noun} is {ratio:.2f} times the baseline's; the limit is {limit:g}"
            yield Regression(f"{name}_budget_exceeded", message)


def improved(before: Stats, after: Stats) -> bool:
    shares = (
        (before.passed, after.passed),
        (before.reached, after.reached),
        (before.selection, after.selection),
        (before.arguments, after.arguments),
    )
    amounts = ((before.seconds, after.seconds), (before.tokens, after.tokens))
    return any(old.rate is not None and (new.rate or 0) > old.rate for old, new in shares) or any(
        old and new and new.median < old.median * _CLEARLY_LESS for old, new in amounts
    )
