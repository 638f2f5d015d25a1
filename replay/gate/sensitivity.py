"""How large a fall of the pass rate the gate could have missed."""

import functools
import math
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

from replay.gate.chance import ERROR_RATE, Spread, reshuffled
from replay.gate.pairs import Pair
from replay.gate.rates import Rates
from replay.reports.gate_result import Sensitivity

_POWER = 0.8
_MANY = 1_000  # trials; from here on, four times as many halve the drop


class _Design(NamedTuple):
    """Cases that are taken to be alike."""

    rate: float
    cases: int
    old: float  # trials of each
    new: float
    level: float | None  # of the test on them all; None if any drop in any of them fails
    allowance: float


def sensitivity(pairs: Sequence[Pair], rates: Rates, allowance: float) -> Sensitivity | None:
    """None if nothing was run again, or nothing passed that could have dropped."""
    tested = rates.rule == "noise"
    fresh = [pair for pair in pairs if not pair.regraded]
    if not any(pair.before.passed.count for pair in fresh):
        return None
    fresh = [pair for pair in fresh if tested or pair.before.passed.count]
    old, new = ([len(getattr(pair, side)) for pair in fresh] for side in ("old", "new"))
    rate = sum(pair.before.passed.count for pair in fresh) / sum(old)
    pooled, alone = (ERROR_RATE * part if tested else None for part in (rates.pooled_part, rates.case_part))
    if tested and not fresh[1:]:
        pooled = alone = ERROR_RATE * (rates.pooled_part + rates.case_part)
    whole = _Design(rate, len(fresh), sum(old) / len(old), sum(new) / len(new), pooled, allowance)
    one = _Design(rate, 1, min(old), min(new), alone, allowance)
    return Sensitivity(rate, _missed(whole), _missed(one), _trials_to_halve(whole))


@functools.lru_cache(maxsize=256)
def _missed(design: _Design) -> float:
    """The least drop that is caught four times in five, or else the whole rate."""
    caught = _power(design)
    low, high = 0.0, design.rate
    for _ in range(10):
        middle = (low + high) / 2
        low, high = (low, middle) if caught(middle) >= _POWER else (middle, high)
    return high


@functools.lru_cache(maxsize=256)
def _trials_to_halve(design: _Design) -> int | None:
    """Of each case, on both sides. None if the allowance is what hides the drop."""
    half, now = _missed(design) / 2, math.ceil(max(design.old, design.new))
    if half <= design.allowance:
        return None
    if now * design.cases > _MANY:
        return math.ceil(now * ((2 * half - design.allowance) / (half - design.allowance)) ** 2)

    def enough(trials: int) -> bool:
        return _power(design._replace(old=trials, new=trials))(half) >= _POWER

    low = high = math.ceil(min(design.old, design.new))
    while not enough(high := high * 2):
        if high * design.cases > 8 * _MANY:
            return None
        low = high
    while high - low > max(1, high // 20):
        middle = (low + high) // 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high


def _power(design: _Design) -> Callable[[float], float]:
    """From a drop to the chance that the gate fails."""
    together, apart = (1, design.cases) if design.level is None else (design.cases, 1)
    old, new = round(design.old * together), round(design.new * together)
    before = _binomial(old, design.rate)

    def fails(was: int, now: int) -> bool:
        if was / old - now / new <= design.allowance + 1e-12:
            return False
        if design.level is None:
            return True
        spread = reshuffled(was + now, old, new)
        return sum(spread.chances[: max(0, now - spread.least + 1)]) <= design.level

    # For each count of old passes, the most new passes that fail. It never falls as the first grows.
    limits, most = [], -1
    for was in range(before.least, before.least + len(before.chances)):
        for step in (256, 16, 1) if most < 0 else (1,):
            while most + step <= new and fails(was, most + step):
                most += step
        limits.append(most)

    def caught(drop: float) -> float:
        after = _binomial(new, design.rate - drop)
        up_to = [0.0, *accumulate(after.chances)]
        once = sum(
            chance * up_to[min(max(0, limit - after.least + 1), len(after.chances))]
            for chance, limit in zip(before.chances, limits, strict=True)
        )
        return 1 - (1 - once) ** apart

    return caught


def _binomial(trials: int, rate: float) -> Spread:
    if not 0 < rate < 1:
        return Spread(trials if rate >= 1 else 0, [1.0])
    reach = 4 * math.sqrt(trials * rate * (1 - rate)) + 3
    least, most = max(0, int(trials * rate - reach)), min(trials, int(trials * rate + reach))
    logs = [
        k * math.log(rate)
        + (trials - k) * math.log1p(-rate)
        - math.lgamma(k + 1)
        - math.lgamma(trials - k + 1)
        for k in range(least, most + 1)
    ]
    return Spread(least, [math.exp(math.lgamma(trials + 1) + each) for each in logs])
