"""Removing a secret from the blocks that were written before it was known."""

import time
from bisect import bisect_right
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import msgspec

from replay.cassette import blocks
from replay.cassette.block_file import BlockFile
from replay.cassette.blocks import Block, DamagedBlock
from replay.cassette.records import Blob, Stream
from replay.cassette.redaction.compressed import PACKED_START
from replay.cassette.redaction.pieces import Cut, cut_from
from replay.cassette.redaction.redactor import Redactor
from replay.cassette.redaction.search import Search, Secret

# A long file is searched a slice at a time, so that new records still reach the disk promptly.
_SLICE_SECONDS = 0.15
# A site can issue tokens without end. Each is sought at once in the latest blocks, where it may have been
# shown just before, and in the others with those that follow it, in a bounded share of the time.
_LATEST_BLOCKS, _LATEST_BYTES = 32, 8 << 20
_REST_BETWEEN_SEARCHES = 3  # times as long as the last one took


@dataclass
class _Sweep:
    search: Search
    left: list[int]  # sequence numbers, the most urgent last


class LateSecrets:
    def __init__(self, file: BlockFile, redactor: Redactor) -> None:
        self._file, self._redactor = file, redactor
        self._sweeps: list[_Sweep] = []  # the most urgent last
        self._issued: list[Secret] = []
        self._due = 0.0

    @property
    def is_busy(self) -> bool:
        return bool(self._sweeps)

    def remove(self, *, to_the_end: bool) -> None:
        began, redactor = time.monotonic(), self._redactor
        self._cut_pieces()
        self._plan(to_the_end)
        reader = self._file.reader() if self._sweeps else None
        while reader and self._sweeps and (to_the_end or time.monotonic() < began + _SLICE_SECONDS):
            sweep = self._sweeps[-1]
            block = self._file.blocks[sweep.left.pop()]
            with suppress(DamagedBlock):  # it was wiped, for want of room
                if scrubbed(block, reader.read(block), redactor, sweep.search) is not None:
                    self._file.replace(
                        block, partial(scrubbed, redactor=redactor, search=redactor.everything)
                    )
                    reader = self._file.reader()
            if not sweep.left:
                self._sweeps.pop()
        if reader and not self._issued:
            now = time.monotonic()
            self._due = max(self._due, now) + _REST_BETWEEN_SEARCHES * (now - began)

    def _cut_pieces(self) -> None:
        cuts, self._redactor.late_cuts = self._redactor.late_cuts, {}
        bodies = [block for block in self._file.blocks if block.stream is Stream.BLOBS] if cuts else []
        firsts = [block.first_blob for block in bodies]
        for position in sorted({bisect_right(firsts, number) - 1 for number in cuts} - {-1}):
            if any(number >= firsts[position] for number in cuts):
                with suppress(DamagedBlock):
                    self._file.replace(self._file.blocks[bodies[position].sequence], partial(_cut, cuts=cuts))

    def _plan(self, to_the_end: bool) -> None:
        fresh, self._redactor.newly_learnt = self._redactor.newly_learnt, []
        issued = [secret for secret in fresh if not secret.typeable]
        self._issued += issued
        if to_the_end or time.monotonic() >= self._due:
            self._begin(self._issued, self._file.blocks)
            self._issued = []
        else:
            self._begin(issued, self._latest_blocks())
        self._begin([secret for secret in fresh if secret.typeable], self._file.blocks)

    def _latest_blocks(self) -> list[Block]:
        latest = self._file.blocks[-_LATEST_BLOCKS:]
        while latest[1:] and sum(block.packed_size for block in latest) > _LATEST_BYTES:
            del latest[0]
        return latest

    def _begin(self, secrets: list[Secret], within: list[Block]) -> None:
        if secrets and within:
            # The main stream holds the prompt, which is the likeliest place, and bodies are the bulk.
            ordered = sorted(within, key=lambda block: (-block.stream, block.sequence))
            self._sweeps.append(
                _Sweep(self._redactor.search_for(secrets), [block.sequence for block in ordered])
            )


def scrubbed(block: Block, packed: bytes, redactor: Redactor, search: Search) -> bytes | None:
    """None if the block holds none of those secrets."""
    # A search of the bytes would miss a secret that is stored as a number, or that a page has compressed.
    hidden = PACKED_START.search(packed) if block.stream is Stream.BLOBS else search.has_numbers
    if not (hidden or search.may_find(packed)):
        return None
    records = blocks.decode(packed).records
    changed = [redactor.scrub(record, search) for record in records]
    return msgspec.msgpack.encode(records) if any(changed) else None


def _cut(block: Block, packed: bytes, cuts: dict[int, list[Cut]]) -> bytes | None:
    if block.stream is not Stream.BLOBS:
        return None
    records = blocks.decode(packed).records
    for record in records:
        if isinstance(record, Blob):
            cut_from(record, cuts.pop(record.number, []))
    return msgspec.msgpack.encode(records)
