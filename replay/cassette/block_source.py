"""The records in a cassette's blocks. Any prefix opens, and damage becomes a gap, never a wrong value."""

import bisect
from collections.abc import Iterator, Sequence
from typing import Any

from replay.cassette import blocks
from replay.cassette.block_store import MISSING_BLOCK, BlockStore
from replay.cassette.blocks import DamagedBlock
from replay.cassette.older_formats import converted
from replay.cassette.records import Blob, Gap, Record, Stream
from replay.cassette.source import STREAM_SUBJECTS

_UNKNOWN = "it holds a record that this release does not know; upgrade cdprecorder to read it"


class BlockSource:
    def __init__(self, store: BlockStore) -> None:
        self._store = store
        self._damage = {Stream.MAIN: MISSING_BLOCK} if store.lacks_a_block else {}
        self._unknown: set[Stream] = set()
        self._verified: set[Stream] = set()
        self._last_blobs: tuple[object, dict[int, bytes]] = (None, {})
        self._blocks: dict[Stream, list[Any]] = {stream: [] for stream in Stream}
        for block in store.blocks:
            self._blocks[block.stream].append(block)

    def forwards(self, stream: Stream) -> Iterator[Record]:
        if stream is Stream.MAIN:
            return iter(converted(list(self._as_written(stream)), self._store.format))
        return self._as_written(stream)

    def backwards(self, stream: Stream) -> Iterator[Record]:
        if stream is Stream.MAIN:
            return reversed(list(self.forwards(stream)))
        return (record for block in reversed(self._blocks[stream]) for record in reversed(self._read(block)))

    def blob(self, number: int) -> bytes | None:
        candidates = self._blocks[Stream.BLOBS]
        position = bisect.bisect(candidates, number, key=lambda block: block.first_blob)
        if not position:
            return None
        block = candidates[position - 1]
        if self._last_blobs[0] is not block:
            blobs = {blob.number: blob.data for blob in self._read(block) if isinstance(blob, Blob)}
            self._last_blobs = (block, blobs)
        return self._last_blobs[1].get(number)

    def losses(self, stream: Stream) -> list[Gap]:
        self._verify(stream)
        found = []
        if problem := self._damage.get(stream):
            reason = f"the file is damaged: {problem}"
            found.append(Gap(subjects=list(STREAM_SUBJECTS[stream]), reason=reason, cause="damage"))
        if stream in self._unknown:
            found.append(Gap(subjects=list(STREAM_SUBJECTS[stream]), reason=_UNKNOWN, cause="unknown_record"))
        return found

    def _as_written(self, stream: Stream) -> Iterator[Record]:
        for block in self._blocks[stream]:
            yield from self._read(block)
        self._verified.add(stream)

    def _read(self, block: Any) -> Sequence[Record]:
        try:
            records, whole = blocks.decode(self._store.read(block))
        except DamagedBlock as damage:
            self._damage[block.stream] = str(damage)
            return []
        if not whole:
            self._unknown.add(block.stream)
        return records

    def _verify(self, stream: Stream) -> None:
        """Look for damage, without decoding the two heavy streams."""
        if stream in self._verified:
            return
        if stream in (Stream.MAIN, Stream.ACTIVITY):
            for block in self._blocks[stream]:
                self._read(block)
        else:
            try:
                self._store.verify(self._blocks[stream])
            except DamagedBlock as damage:
                self._damage[stream] = str(damage)
        self._verified.add(stream)
