"""A maximum bipartite matching that grows one call at a time. Sets of slots are bit masks."""

from collections.abc import Iterator
from typing import NamedTuple


def bits(mask: int) -> Iterator[int]:
    """The numbers of the bits that are set, lowest first."""
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1


class Matching(NamedTuple):
    free: int
    holders: dict[int, int]  # for each taken slot, all the slots that its call could take

    def adding(self, options: int) -> "Matching | None":
        """With one more call, which can take any slot of `options`. None if there is no room for it."""
        came_from: dict[int, int | None] = {}
        queue: list[tuple[int | None, int]] = [(None, options)]
        seen = 0
        for vacated, reachable in queue:
            if reachable & self.free:
                slot = next(bits(reachable & self.free))
                grown = Matching(self.free & ~(1 << slot), self.holders.copy())
                while vacated is not None:
                    grown.holders[slot] = self.holders[vacated]
                    slot, vacated = vacated, came_from[vacated]
                grown.holders[slot] = options
                return grown
            for slot in bits(reachable & ~seen):
                came_from[slot] = vacated
                queue.append((slot, self.holders[slot]))
            seen |= reachable
        return None
