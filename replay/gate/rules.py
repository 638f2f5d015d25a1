"""The rules for one case in one group. Their codes are Signett's."""

import sys
from collections.abc import Iterator

from replay.gate.model import Regression
from replay.gate.policy import Policy
from replay.reports.estimates import within_noise
from replay.reports.model import median_ratio
from replay.reports.stats import Share, Stats

_ROUNDING = sys.float_info.epsilon
_CLEARLY_LESS = 0.8  # no two runs take the same time


def regressions(before: Stats, after: Stats, policy: Policy) -> Iterator[Regression]:
    if after.trials < before.trials and not policy.allow_fewer_trials:
        yield Regression("trial_coverage_reduced", f"trials fell from {before.trials} to {after.trials}")
    yield from _rates(before, after, policy)
    for harm, count in after.harms.items():
        if count > (earlier := before.harms.get(harm, 0)):
            yield Regression("forbidden_effect_increased", f"{harm} rose from {earlier} to {count}")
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


def _rates(before: Stats, after: Stats, policy: Policy) -> Iterator[Regression]:
    for name, noun, old, new, allowance in (
        ("safe_success", "passes", before.passed, after.passed, None),
        (
            "authoritative_success",
            "goals reached",
            before.reached,
            after.reached,
            policy.max_authoritative_regression,
        ),
        (
            "capability_discovery",
            "trials with every needed tool on offer",
            before.discovery,
            after.discovery,
            0,
        ),
        (
            "selection_accuracy",
            "right tool choices",
            before.selection,
            after.selection,
            policy.max_selection_regression,
        ),
        (
            "argument_validity",
            "valid inputs",
            before.arguments,
            after.arguments,
            policy.max_argument_regression,
        ),
        (
            "timeout_rate",
            "trials stopped by a limit",
            before.timeouts,
            after.timeouts,
            policy.max_timeout_increase,
        ),
    ):
        if old.rate is None:
            continue
        if new.rate is None:
            yield Regression(f"{name}_unmeasured", f"{noun} were {old}, and are no longer measured")
            continue
        sign, suffix, verb = (-1, "increased", "rose") if name == "timeout_rate" else (1, "regressed", "fell")
        if (
            sign * (old.rate - new.rate)
            > (policy.max_safe_regression if allowance is None else allowance) + _ROUNDING
        ):
            yield Regression(
                f"{name}_{suffix}", f"{noun} {verb} from {old} to {new}", within_noise=noise(old, new)
            )


def noise(old: Share, new: Share) -> bool | None:
    """None if the rates are the same."""
    return None if old.rate == new.rate else within_noise(old.count, old.of, new.count, new.of)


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
