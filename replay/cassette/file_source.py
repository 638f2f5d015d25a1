"""The records of a file. Any prefix opens, and damage becomes a gap, never a wrong value."""

import bisect
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO

from replay.cassette import blocks
from replay.cassette.blocks import Block, DamagedBlock
from replay.cassette.compression import Decompressor
from replay.cassette.older_formats import CONVERTERS, converted
from replay.cassette.records import Blob, Gap, Record, Stream
from replay.cassette.source import STREAM_SUBJECTS
from replay.errors import CassetteError
from replay.input_files import LFS_POINTER
from replay.locations import cause_of

_UNKNOWN = "it holds a record that this release does not know; upgrade cdprecorder to read it"


class FileSource:
    """It holds no file open."""

    def __init__(self, path: Path, opener: Callable[[], BinaryIO]) -> None:
        self._damage: dict[Stream, str] = {}
        self._unknown: set[Stream] = set()
        self._verified: set[Stream] = set()
        self._last_blobs: tuple[Block | None, dict[int, bytes]] = (None, {})
        with opener() as file:
            self._format = _format_of(path, file.read(64))
            size = file.seek(0, os.SEEK_END)
            found = blocks.read_index(file, size) or blocks.scan(file, size)
        self._blocks = {stream: [block for block in found if block.stream is stream] for stream in Stream}
        self._decompressor = Decompressor(found, partial(_read_payload, path, opener))
        if found and found[-1].sequence != len(found) - 1:
            self._damage[Stream.MAIN] = "a block is missing"

    def forwards(self, stream: Stream) -> Iterator[Record]:
        if stream is Stream.MAIN:
            return iter(converted(list(self._as_written(stream)), self._format))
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
        if self._last_blobs[0] != block:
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

    def _read(self, block: Block) -> Sequence[Record]:
        try:
            records, whole = blocks.decode(self._decompressor.read(block))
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
                self._decompressor.verify(self._blocks[stream])
            except DamagedBlock as damage:
                self._damage[stream] = str(damage)
        self._verified.add(stream)


def _read_payload(path: Path, opener: Callable[[], BinaryIO], block: Block) -> bytes:
    try:
        with opener() as file:
            return blocks.read_payload(file, block)
    except DamagedBlock:
        raise
    except Exception as error:  # each remote store has errors of its own
        raise CassetteError(f"cannot read {path}: {cause_of(error)}") from None


def _format_of(path: Path, start: bytes) -> int:
    if len(start) < len(blocks.PREAMBLE) and blocks.MAGIC.startswith(start[: len(blocks.MAGIC)]):
        return blocks.FORMAT  # it was cut off before any record
    if start.startswith(blocks.MAGIC):
        version = int.from_bytes(start[len(blocks.MAGIC) : len(blocks.PREAMBLE)], "little")
        if version == blocks.FORMAT or version in CONVERTERS:
            return version
        advice = "; upgrade cdprecorder to read it" if version > blocks.FORMAT else ", which no release wrote"
        raise CassetteError(f"{path} uses cassette format {version}{advice}")
    if start.startswith(LFS_POINTER.encode()):
        raise CassetteError(f"{path} is a Git LFS pointer, not a cassette; run `git lfs pull`")
    raise CassetteError(f"{path} is not a cassette")
