"""Reading a cassette. Any prefix opens, and damage becomes a gap, never a wrong value."""

import bisect
import heapq
import io
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, BinaryIO, Self, TypeVar

from replay.cassette import blocks
from replay.cassette.blocks import Block, DamagedBlock
from replay.cassette.compression import Decompressor
from replay.cassette.records import SUBJECTS, Blob, Ended, Gap, Record, Started, Stream, Subject
from replay.errors import CassetteError
from replay.input_files import LFS_POINTER
from replay.locations import cause_of, location, open_for_ranges

R = TypeVar("R", bound=Record)

_HELD_WHOLE = 1 << 20  # a file up to this size is read in one go

_STREAM_SUBJECTS: dict[Stream, tuple[Subject, ...]] = {
    Stream.MAIN: SUBJECTS,  # it also holds the gaps in the other streams
    Stream.ACTIVITY: ("network", "bodies", "effects", "console"),
    Stream.DOM: ("dom",),
    Stream.BLOBS: ("bodies",),
}
_EARLY_ENDS = {
    "agent_failed": "the agent failed",
    "environment_failed": "something other than the agent broke",
    "interrupted": "the run was interrupted",
    "terminated": "the run was terminated",
    "tab_crashed": "the tab crashed",
    "browser_died": "the browser died",
}


class Cassette:
    """A recording, decoded stream by stream as it is asked for. It holds no file open."""

    def __init__(self, path: Path, opener: Callable[[], BinaryIO]) -> None:
        self.path = path
        self._open = opener
        self._streams: dict[Stream, list[Record]] = {}
        self._by_kind: dict[Stream, dict[type, list[Any]]] = {}
        self._damage: dict[Stream, str] = {}
        self._verified: set[Stream] = set()
        self._last_blobs: tuple[Block | None, dict[int, Blob]] = (None, {})
        with opener() as file:
            _check_preamble(path, file.read(64))
            size = file.seek(0, os.SEEK_END)
            found = blocks.read_index(file, size) or list(blocks.scan(file, size))
        self._blocks = {stream: [block for block in found if block.stream is stream] for stream in Stream}
        self._decompressor = Decompressor(found, partial(_read_payload, path, opener))
        if found and found[-1].sequence != len(found) - 1:
            self._damage[Stream.MAIN] = "a block is missing"

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        """`path` may also be an fsspec URL. A large file is read by range, as its blocks are needed."""
        path = location(path)
        try:
            if path.stat().st_size <= _HELD_WHOLE:
                return cls(path, partial(io.BytesIO, path.read_bytes()))
            return cls(path, partial(open_for_ranges, path))
        except CassetteError:
            raise
        except Exception as error:  # each remote store has errors of its own
            raise CassetteError(f"cannot read {path}: {cause_of(error)}") from None

    def afresh(self) -> Self:
        """With records of its own, which may be changed."""
        return type(self)(self.path, self._open)

    def stream(self, stream: Stream) -> list[Record]:
        if stream not in self._streams:
            self._streams[stream] = list(self._forwards(stream))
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
        for block in reversed(self._blocks[stream]):
            yield from reversed(self._read(block))

    def records(self) -> Iterator[Record]:
        """Every record, with the streams merged by time."""
        return heapq.merge(*map(self._forwards, reversed(Stream)), key=lambda record: record.at)

    def blob(self, number: int) -> bytes | None:
        """None if it was never stored, or is lost."""
        candidates = self._blocks[Stream.BLOBS]
        position = bisect.bisect(candidates, number, key=lambda block: block.first_blob)
        if not position:
            return None
        block = candidates[position - 1]
        if self._last_blobs[0] != block:
            self._last_blobs = (
                block,
                {blob.number: blob for blob in self._read(block) if isinstance(blob, Blob)},
            )
        found = self._last_blobs[1].get(number)
        return found.data if found else None

    @cached_property
    def started(self) -> Started:
        first = next(iter(self.stream(Stream.MAIN)), None)
        return first if isinstance(first, Started) else Started(identity="", time="")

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
        """The gaps that were recorded, and those that damage or an early end leave."""
        wanted = set(subjects)
        # Damage comes first, since it may be why the end is missing.
        return self.damage(wanted) + [gap for gap in self._known_gaps if not wanted.isdisjoint(gap.subjects)]

    def damage(self, subjects: Collection[Subject] = SUBJECTS) -> list[Gap]:
        found = []
        for stream, affected in _STREAM_SUBJECTS.items():
            if any(subject in subjects for subject in affected):
                self._verify(stream)
                if problem := self._damage.get(stream):
                    found.append(Gap(subjects=list(affected), reason=f"the file is damaged: {problem}"))
        return found

    @cached_property
    def _known_gaps(self) -> list[Gap]:
        found = self.of_kind(Gap)
        if self.ended is None:
            found.append(Gap(at=self.last_time, subjects=list(SUBJECTS), reason="the recording was cut off"))
        elif reason := _EARLY_ENDS.get(self.ended.reason):
            found.append(Gap(at=self.last_time, subjects=list(SUBJECTS), reason=reason))
        return found

    def _forwards(self, stream: Stream) -> Iterator[Record]:
        for block in self._blocks[stream]:
            yield from self._read(block)

    def _read(self, block: Block) -> Sequence[Record]:
        try:
            return blocks.decode(self._decompressor.read(block))
        except DamagedBlock as damage:
            self._damage[block.stream] = str(damage)
            return []

    def _verify(self, stream: Stream) -> None:
        """Look for damage, without decoding the two heavy streams."""
        if stream in (Stream.MAIN, Stream.ACTIVITY):
            self.stream(stream)
        elif stream not in self._verified:
            self._verified.add(stream)
            try:
                self._decompressor.verify(self._blocks[stream])
            except DamagedBlock as damage:
                self._damage[stream] = str(damage)


def _read_payload(path: Path, opener: Callable[[], BinaryIO], block: Block) -> bytes:
    try:
        with opener() as file:
            return blocks.read_payload(file, block)
    except DamagedBlock:
        raise
    except Exception as error:  # each remote store has errors of its own
        raise CassetteError(f"cannot read {path}: {cause_of(error)}") from None


def _check_preamble(path: Path, start: bytes) -> None:
    if blocks.PREAMBLE.startswith(start[: len(blocks.PREAMBLE)]):
        return
    if start.startswith(blocks.MAGIC):
        version = int.from_bytes(start[len(blocks.MAGIC) : len(blocks.PREAMBLE)], "little")
        raise CassetteError(f"{path} uses cassette format {version}; upgrade cdprecorder to read it")
    if start.startswith(LFS_POINTER.encode()):
        raise CassetteError(f"{path} is a Git LFS pointer, not a cassette; run `git lfs pull`")
    raise CassetteError(f"{path} is not a cassette")
