"""Whether a list of calls can be read as the expected one.

Like a regex engine without backtracking, it asks of each node: starting at this call, where can
you end? Single calls of an unordered group are paired by bipartite matching, so only the order of
groups inside an unordered group is ever searched.
"""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from replay.cassette.records import Json
from replay.checks.calls.bipartite import Matching, bits
from replay.checks.calls.expected import CallNode, ExpectedCall, Ordered, Unordered
from replay.verdicts import CheckError

_MOST_STEPS = 500_000


class _State(NamedTuple):
    """How far an unordered group has come."""

    groups_left: tuple[int, ...]
    pool: int  # the positions of the calls that go to its single children
    # If one matching places every call and another fills every required slot, then some matching
    # does both (Mendelsohn and Dulmage), so the two can be kept apart.
    placed: Matching
    required: Matching

    def is_ahead_of(self, other: "_State") -> bool:
        if self is other or other.pool & ~self.pool:
            return False
        return all(map(operator.le, self.groups_left, other.groups_left))


class CallSearch:
    def __init__(
        self, inputs: Sequence[Json], fits: Callable[[ExpectedCall, int], bool], extra_calls: bool
    ) -> None:
        self._inputs, self._count = inputs, len(inputs)
        self._fits, self._extra_calls = fits, extra_calls
        self._known_ends: dict[tuple[int, int], set[int]] = {}
        self._known_options: dict[tuple[int, int], int] = {}
        self._steps = 0
        self.reached = 0  # this many calls can be the start of a list that matches
        self.wanted: list[ExpectedCall] = []  # what could have come next

    def matches(self, nodes: list[CallNode]) -> bool:
        ends = self._sequence_ends(nodes, 0)
        return bool(ends) if self._extra_calls else self._count in ends

    def _reach(self, position: int, wanted: Iterable[ExpectedCall] = ()) -> None:
        if position > self.reached:
            self.reached, self.wanted = position, []
        if position == self.reached:
            self.wanted += wanted

    def _sequence_ends(self, nodes: list[CallNode], start: int) -> set[int]:
        ends = {start}
        for node in nodes:
            ends = {end for position in ends for end in self._ends(node, position)}
        return ends

    def _ends(self, node: CallNode, start: int) -> set[int]:
        """Where extra calls are allowed, only the earliest end is given: it is as good as any other."""
        if type(node) is ExpectedCall:
            return self._call_ends(node, start)
        key = id(node), start
        if key not in self._known_ends:
            if isinstance(node, Ordered):
                self._known_ends[key] = self._sequence_ends(node.ordered, start)
            elif isinstance(node, Unordered):
                self._known_ends[key] = self._unordered_ends(node, start)
        return self._known_ends[key]

    def _call_ends(self, node: ExpectedCall, start: int) -> set[int]:
        ends = {start} if node.optional else set()
        if self._extra_calls and node.optional:
            return ends
        stop = self._count if self._extra_calls else min(start + 1, self._count)
        for position in range(start, stop):
            if self._fits(node, position):
                self._reach(position + 1)
                return {*ends, position + 1}
        self._reach(self._count if self._extra_calls else start, [node])
        return ends

    def _unordered_ends(self, node: Unordered, start: int) -> set[int]:
        singles = node.singles
        required = sum(1 << slot for slot, single in enumerate(singles) if not single.optional)
        counts = tuple(count for _, count in node.groups)
        first = _State(counts, 0, Matching((1 << len(singles)) - 1, {}), Matching(required, {}))
        waiting = {start: {(counts, 0): first}}
        ends: set[int] = set()
        while waiting:
            position = min(waiting)
            for state in self._worth_following(list(waiting.pop(position).values())):
                if not state.required.free and self._groups_can_stop(node, state, position):
                    if self._extra_calls:
                        return {position}
                    ends.add(position)
                successors = list(self._successors(node, required, state, position))
                for end, successor in successors:
                    waiting.setdefault(end, {})[successor.groups_left, successor.pool] = successor
                if not successors:
                    free = state.required.free or state.placed.free
                    self._reach(position, (singles[slot] for slot in bits(free)))
        return ends

    def _worth_following(self, states: list[_State]) -> list[_State]:
        # Each state is tried with every group, and then perhaps compared with every other state.
        self._steps += len(states) * (len(states[0].groups_left) + (len(states) if self._extra_calls else 1))
        if self._steps > _MOST_STEPS:
            raise CheckError("the groups inside `unordered` fit the calls in too many ways; tell them apart")
        if not self._extra_calls:
            return states
        return [state for state in states if not any(other.is_ahead_of(state) for other in states)]

    def _groups_can_stop(self, node: Unordered, state: _State, position: int) -> bool:
        left = zip(node.groups, state.groups_left, strict=True)
        return all(position in self._ends(group, position) for (group, _), count in left if count)

    def _successors(
        self, node: Unordered, required: int, state: _State, position: int
    ) -> Iterator[tuple[int, _State]]:
        if position == self._count:
            return
        left = state.groups_left
        for index, (group, _) in enumerate(node.groups):
            ends = self._ends(group, position) - {position} if left[index] else set()
            if ends and self._extra_calls:
                # Starting later and ending at the same place leaves more calls for the others.
                ends -= self._ends(group, position + 1)
            for end in ends:
                yield end, state._replace(groups_left=(*left[:index], left[index] - 1, *left[index + 1 :]))
        options = self._options(node, position)
        placed = state.placed if self._extra_calls else state.placed.adding(options)
        if placed:
            filled = state.required.adding(options & required)
            pool = state.pool | 1 << position if filled or not self._extra_calls else state.pool
            yield position + 1, _State(left, pool, placed, filled or state.required)
            self._reach(position + 1)

    def _options(self, node: Unordered, position: int) -> int:
        """The single children that the call at `position` fits."""
        key = id(node), position
        if key not in self._known_options:
            slots = node.slots_for(self._inputs[position])
            self._known_options[key] = sum(mask for single, mask in slots if self._fits(single, position))
        return self._known_options[key]
