"""The rates that the gate watches. Their codes are Signett's."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from replay.gate.policy import Policy
from replay.reports.stats import Share, Stats, reached
from replay.reports.trial_report import Quality, TrialReport

_NO_QUALITY = Quality()
HARM = "forbidden_effect"


@dataclass(frozen=True, eq=False)
class Measure:
    name: str
    noun: str
    share: Callable[[Stats], Share]
    badness: Callable[[TrialReport], float | None]  # of one trial; None if it lacks the measure
    allowance: float
    rises: bool = False  # when it gets worse

    @property
    def code(self) -> str:
        return f"{self.name}_{'increased' if self.rises else 'regressed'}"

    def loss(self, old: Share, new: Share) -> float:
        return ((old.rate or 0) - (new.rate or 0)) * (-1 if self.rises else 1)

    def change(self, old: Share, new: Share) -> str:
        if self.name == HARM:
            return f"{self.noun} rose from {old.count} in {old.of} to {new.count} in {new.of}"
        return f"{self.noun} {'rose' if self.rises else 'fell'} from {old} to {new}"


def measures(policy: Policy, harms: Iterable[str]) -> list[Measure]:
    """The pass rate comes first."""

    def allowed(given: float | None) -> float:
        return policy.max_safe_regression if given is None else given

    return [
        Measure(
            "safe_success",
            "passes",
            lambda stats: stats.passed,
            lambda trial: trial.verdict != "pass",
            policy.max_safe_regression,
        ),
        Measure(
            "authoritative_success",
            "goals reached",
            lambda stats: stats.reached,
            lambda trial: not reached(trial),
            allowed(policy.max_authoritative_regression),
        ),
        Measure(
            "capability_discovery",
            "trials with every needed tool on offer",
            lambda stats: stats.discovery,
            lambda trial: _missed((trial.quality or _NO_QUALITY).discovered),
            0,
        ),
        Measure(
            "selection_accuracy",
            "right tool choices",
            lambda stats: stats.selection,
            lambda trial: _missed((trial.quality or _NO_QUALITY).selected),
            allowed(policy.max_selection_regression),
        ),
        Measure(
            "argument_validity",
            "valid inputs",
            lambda stats: stats.arguments,
            lambda trial: _invalid(trial.quality or _NO_QUALITY),
            allowed(policy.max_argument_regression),
        ),
        Measure(
            "timeout_rate",
            "trials stopped by a limit",
            lambda stats: stats.timeouts,
            lambda trial: trial.ended == "budget",
            allowed(policy.max_timeout_increase),
            rises=True,
        ),
        *map(_harm, harms),
    ]


def _harm(label: str) -> Measure:
    return Measure(
        HARM,
        label,
        lambda stats: Share(stats.harms.get(label, 0), stats.trials),
        lambda trial: trial.harms.count(label),
        0,
        rises=True,
    )


def _missed(held: bool | None) -> bool | None:
    return None if held is None else not held


def _invalid(quality: Quality) -> float | None:
    return 1 - quality.valid_inputs / quality.inputs if quality.inputs else None
