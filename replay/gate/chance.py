"""Exact one-sided tests that share one error rate.

If nothing changed, any trial of a case could as well have been on the other side. Every chance here is
counted over those reshuffles, so it needs no model of the agent.
"""

import functools
import math
from collections.abc import Hashable, Mapping, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple, TypeVar

ERROR_RATE = 0.04  # the promise is 5%, and a margin lets a modest number of runs bear it out
_NEGLIGIBLE = 1e-18
_Key = TypeVar("_Key", bound=Hashable)


class Table(NamedTuple):
    """One measure of one case in one group."""

    old_bad: int
    old: int
    new_bad: int
    new: int


class Spread(NamedTuple):
    """The chance of each count, from `least` upwards."""

    least: int
    chances: Sequence[float]


class Test(NamedTuple):
    """Has the candidate more than its share of the bad trials? On one table, this is Fisher's test."""

    tables: Sequence[Table]
    weight: float  # its claim on the error rate


def beyond_chance(tests: Mapping[_Key, Test]) -> set[_Key]:
    """If nothing changed, the chance that this names any test is at most `ERROR_RATE`.

    It is a weighted Bonferroni bound that charges each test only for outcomes that its counts allow.
    With few trials most tests can never fire, and the others get what those leave.
    """
    costs, seen = [], {}
    for key, test in tests.items():
        spread = functools.reduce(
            _sum, (reshuffled(t.old_bad + t.new_bad, t.old, t.new) for t in test.tables)
        )
        most = spread.least + len(spread.chances) - 1
        count = sum(table.new_bad for table in test.tables)
        seen[key] = 0.0 if count > most else math.inf
        falling = spread.chances[::-1]
        for step, (chance, tail) in enumerate(zip(falling, accumulate(falling), strict=True)):
            if tail > ERROR_RATE * (1 + 1e-9):
                break
            rank = float(f"{tail / test.weight:.9e}")  # so that rounding does not split equal outcomes
            costs.append((rank, chance))
            if most - step == count:
                seen[key] = rank
    spent = limit = 0.0
    for rank, equals in groupby(sorted(costs), key=lambda cost: cost[0]):
        spent += sum(chance for _, chance in equals)
        if spent > ERROR_RATE * (1 + 1e-9):
            break
        limit = rank
    return {key for key, rank in seen.items() if rank <= limit}


@functools.lru_cache(maxsize=1024)
def reshuffled(bad: int, old: int, new: int) -> Spread:
    """How many of the bad trials land among the new ones: the hypergeometric distribution."""
    middle = (bad + 1) * (new + 1) // (old + new + 2)
    up, down = [1.0], [1.0]
    for k in range(middle, min(bad, new)):
        if up[-1] < _NEGLIGIBLE:
            break
        up.append(up[-1] * (bad - k) * (new - k) / ((k + 1) * (old - bad + k + 1)))
    for k in range(middle, max(0, bad - old), -1):
        if down[-1] < _NEGLIGIBLE:
            break
        down.append(down[-1] * k * (old - bad + k) / ((bad - k + 1) * (new - k + 1)))
    whole = sum(up) + sum(down) - 1
    return Spread(middle - len(down) + 1, [each / whole for each in down[:0:-1] + up])


def _sum(first: Spread, second: Spread) -> Spread:
    chances = [0.0] * (len(first.chances) + len(second.chances) - 1)
    for shift, factor in enumerate(second.chances):
        for position, chance in enumerate(first.chances, shift):
            chances[position] += chance * factor
    kept = [position for position, chance in enumerate(chances) if chance > _NEGLIGIBLE]
    return Spread(first.least + second.least + kept[0], chances[kept[0] : kept[-1] + 1])
