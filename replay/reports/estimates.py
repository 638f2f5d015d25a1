"""The arithmetic of several runs. The standard `statistics` module is too slow to import for `grade`."""

import math
from collections.abc import Sequence

_Z = 1.959963984540054  # 95%
_SIGNIFICANCE = 0.05
_MOST_K = 10


def wilson(passes: int, trials: int) -> tuple[float, float]:
    """The 95% interval of a rate, with no continuity correction."""
    centre = passes + _Z**2 / 2
    reach = _Z * math.sqrt(passes * (trials - passes) / trials + _Z**2 / 4)
    low, high = (centre - reach) / (trials + _Z**2), (centre + reach) / (trials + _Z**2)
    return low if passes else 0.0, high if passes < trials else 1.0


def percent(rate: float) -> str:
    """Only all is 100%, and only none is 0%."""
    return f"{rate if rate in (0, 1) else min(max(rate, 0.01), 0.99):.0%}"


def pass_hat_k(cases: Sequence[tuple[int, int]]) -> list[float]:
    """For k from 1: the chance that k runs of a case all pass, averaged over (passes, trials) pairs."""
    most = min([_MOST_K, *(trials for _, trials in cases)]) if cases else 0
    return [
        mean([math.comb(passes, k) / math.comb(trials, k) for passes, trials in cases])
        for k in range(1, most + 1)
    ]


def mean(values: Sequence[float]) -> float:
    return math.fsum(values) / len(values)


def deviation(values: Sequence[float]) -> float:
    """Of the population, so 0 for one value."""
    centre = mean(values)
    return math.sqrt(mean([(value - centre) ** 2 for value in values]))


def median(ordered: Sequence[float]) -> float:
    return (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2


def p90(ordered: Sequence[float]) -> float:
    """By nearest rank."""
    return ordered[math.ceil(9 * len(ordered) / 10) - 1]


def within_noise(passes: int, trials: int, other_passes: int, other_trials: int, tests: int = 1) -> bool:
    """Whether chance alone could well give two rates this far apart: Fisher's exact test, two-sided.

    The level is shared among `tests` such comparisons.
    """
    both = passes + other_passes
    whole = _log_comb(trials + other_trials, both)

    def chance(share: int) -> float:
        return math.exp(_log_comb(trials, share) + _log_comb(other_trials, both - share) - whole)

    seen = chance(passes) * (1 + 1e-7)  # so that rounding does not split equally likely outcomes
    chances = map(chance, range(max(0, both - other_trials), min(trials, both) + 1))
    return sum(each for each in chances if each <= seen) >= _SIGNIFICANCE / tests


def _log_comb(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
