"""The calls that a case expects: single calls, and groups that nest."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from replay.cassette.records import CallStatus, Json
from replay.checks.calls.input_index import InputIndex
from replay.checks.matcher import Expected
from replay.checks.strict_model import Model, Text, one_of


class ExpectedCall(Model):
    nullable = ("output", "mock_output")

    name: Text
    input: Expected = None
    output: Expected = None  # compared only if given, and null can be given
    status: CallStatus | None = None
    optional: bool = False
    mock_output: Json = None  # if given, what the tool returns when a run has no page


class Ordered(Model):
    ordered: "list[CallNode]"


class Unordered(Model):
    unordered: "list[CallNode]"

    @cached_property
    def singles(self) -> list[ExpectedCall]:
        return [node for node in self.unordered if isinstance(node, ExpectedCall)]

    @cached_property
    def slots(self) -> list[tuple[ExpectedCall, int]]:
        """Each distinct single call, with its places in `singles` as a bit mask."""
        alike: dict[str, tuple[ExpectedCall, int]] = {}
        for slot, single in enumerate(self.singles):
            first, mask = alike.get(written := single.model_dump_json(exclude_unset=True), (single, 0))
            alike[written] = first, mask | 1 << slot
        return list(alike.values())

    def slots_for(self, given: Json) -> list[tuple[ExpectedCall, int]]:
        """Those that a call with this input could fit."""
        return [self.slots[position] for position in self._inputs.near(given)]

    @cached_property
    def _inputs(self) -> InputIndex:
        return InputIndex([single.input for single, _ in self.slots])

    @cached_property
    def groups(self) -> "list[tuple[Ordered | Unordered, int]]":
        """Each distinct group among the children, with how often it occurs."""
        alike: dict[str, list[Ordered | Unordered]] = {}
        for node in self.unordered:
            if not isinstance(node, ExpectedCall):
                alike.setdefault(node.model_dump_json(exclude_unset=True), []).append(node)
        return [(nodes[0], len(nodes)) for nodes in alike.values()]


if TYPE_CHECKING:
    CallNode = ExpectedCall | Ordered | Unordered
else:
    CallNode = one_of("call or group", {"name": ExpectedCall, "ordered": Ordered, "unordered": Unordered})


def flattened(nodes: Iterable[CallNode]) -> Iterator[ExpectedCall]:
    """The single calls, in written order."""
    for node in nodes:
        if isinstance(node, ExpectedCall):
            yield node
        else:
            yield from flattened(node.ordered if isinstance(node, Ordered) else node.unordered)
