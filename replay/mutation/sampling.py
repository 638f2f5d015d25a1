"""Each mutant of a long run is as long, so only some of its values and writes are tried."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from replay.mutation.mutant import Mutant, Untried
from replay.mutation.original import Original

T = TypeVar("T")

_FEWEST_STEPS = 50


def for_each(
    original: Original, family: str, items: Sequence[T], make: Callable[[T], Iterable[Mutant | Untried]]
) -> Iterator[Mutant | Untried]:
    """Those that are tried are evenly spread, and the last is among them."""
    count = len(items)
    if original.effort is not None:
        count = min(count, max(1, original.effort // max(len(original.steps), _FEWEST_STEPS)))
    for at in range(1, count + 1):
        yield from make(items[at * len(items) // count - 1])
    if count < len(items):
        yield Untried(family, f"tried in {count:,} of {len(items):,} places, as the run is long; use --all")
