"""A cassette: its records, and the gaps in them."""

import heapq
import os
import uuid
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec

from replay.cassette.block_source import BlockSource
from replay.cassette.memory_source import MemorySource
from replay.cassette.opening import open_blocks
from replay.cassette.records import SUBJECTS, Ended, Gap, Record, Started, Stream, Subject
from replay.cassette.source import STREAM_SUBJECTS, RecordSource
from replay.files.locations import location

R = TypeVar("R", bound=Record)
Edit = Callable[[list[Record]], Iterable[Record]]

_EARLY_ENDS = {
    "agent_failed": "the agent failed",
    "environment_failed": "something other than the agent broke",
    "interrupted": "the run was interrupted",
    "terminated": "the run was terminated",
    "tab_crashed": "the tab crashed",
    "browser_died": "the browser died",
}
_NOT_COVERED = {"moves": "shortcuts, scripts and other such moves"}


@cache
def _streams_of(subjects: frozenset[Subject]) -> list[tuple[Stream, bool]]:
    """Each with whether a source has to decode it to know its losses."""
    return [
        (stream, stream in (Stream.MAIN, Stream.ACTIVITY))
        for stream, held in STREAM_SUBJECTS.items()
        if not subjects.isdisjoint(held)
    ]


class Cassette:
    """A recording, decoded stream by stream as it is asked for."""

    def __init__(self, path: Path, source: RecordSource) -> None:
        self.path = path
        self._source = source
        self._streams: dict[Stream, list[Record]] = {}
        self._by_kind: dict[Stream, dict[type, list[Any]]] = {}

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        """`path` may also be an fsspec URL, or a pack's member. A large file is read by range, as needed."""
        path = location(path)
        return cls(path, BlockSource(open_blocks(path)))

    def afresh(self) -> Self:
        """With records of its own, which may be changed."""
        return type(self)(self.path, self._source)

    def edited(self, edit: Edit) -> Self:
        """In memory, and with an identity of its own. What this one has lost stays lost."""
        return self._in_memory(edit(list(self.records())), str(uuid.uuid4()), None)

    def with_records(self, records: Iterable[Record], identity: str) -> Self:
        """Like `edited`, but it keeps all of this one's blobs, and so need not read them."""
        return self._in_memory(records, identity, self._source)

    def _in_memory(self, records: Iterable[Record], identity: str, blobs: RecordSource | None) -> Self:
        renamed = [
            msgspec.structs.replace(record, identity=identity) if isinstance(record, Started) else record
            for record in records
        ]
        losses = {stream: self._source.losses(stream) for stream in Stream}
        return type(self)(self.path, MemorySource(renamed, losses, blobs))

    def stream(self, stream: Stream) -> list[Record]:
        if stream not in self._streams:
            self._streams[stream] = list(self._source.forwards(stream))
        return self._streams[stream]

    def of_kind(self, kind: type[R]) -> list[R]:
        """The stream is sorted by kind in one pass, since each check asks for several."""
        if kind.stream not in self._by_kind:
            by_kind = self._by_kind[kind.stream] = defaultdict(list)
            for record in self.stream(kind.stream):
                by_kind[type(record)].append(record)
        return list(self._by_kind[kind.stream].get(kind, ()))

    def backwards(self, stream: Stream) -> Iterator[Record]:
        """The latest record first. Blocks that are not reached are not decoded."""
        return self._source.backwards(stream)

    def records(self) -> Iterator[Record]:
        """Every record, with the streams merged by time."""
        return heapq.merge(*map(self._source.forwards, reversed(Stream)), key=lambda record: record.at)

    def blob(self, number: int) -> bytes | None:
        """None if it was never stored, or is lost."""
        return self._source.blob(number)

    @cached_property
    def started(self) -> Started:
        first = next(iter(self.stream(Stream.MAIN)), None)
        if isinstance(first, Started):
            return first
        explained = first is None or self.losses(["calls"])  # by a gap that is as wide
        return Started(identity="", time="", covers=list(SUBJECTS) if explained else [])

    @cached_property
    def ended(self) -> Ended | None:
        last = next(reversed(self.stream(Stream.MAIN)), None)
        return last if isinstance(last, Ended) else None

    @property
    def complete(self) -> bool:
        """Whether the recorder finished the file. A complete cassette can still have gaps."""
        return self.ended is not None

    @cached_property
    def last_time(self) -> float:
        return (
            self.ended.at
            if self.ended
            else max((record.at for record in self.stream(Stream.MAIN)), default=0)
        )

    def gaps(self, subjects: Collection[Subject] = SUBJECTS) -> list[Gap]:
        """The gaps that were recorded, and those that losses, an early end or `covers` leave."""
        wanted = set(subjects)
        known = [gap for gap in self._known_gaps if not wanted.isdisjoint(gap.subjects)]
        # Losses come first, since they may be why the end is missing.
        return self.losses(wanted) + known

    def losses(self, subjects: Collection[Subject] = SUBJECTS) -> list[Gap]:
        """What was written but cannot be read: damage, and the records of a later release."""
        found = []
        for stream, decoded in _streams_of(frozenset(subjects)):
            if decoded:
                self.stream(stream)  # so that the result is kept
            found += self._source.losses(stream)
        return found

    def damage(self, subjects: Collection[Subject] = SUBJECTS) -> list[Gap]:
        return [gap for gap in self.losses(subjects) if gap.cause == "damage"]

    @cached_property
    def _known_gaps(self) -> list[Gap]:
        found = self.of_kind(Gap)
        if reason := _EARLY_ENDS.get(self.ended.reason) if self.ended else "the recording was cut off":
            found.append(Gap(at=self.last_time, subjects=list(SUBJECTS), reason=reason, cause="early_end"))
        if lacking := [subject for subject in SUBJECTS if subject not in self.started.covers]:
            names = ", ".join(_NOT_COVERED.get(subject, subject) for subject in lacking)
            found.append(Gap(subjects=lacking, reason=f"it did not record {names}", cause="not_covered"))
        return found
