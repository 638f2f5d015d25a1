"""Removing a secret from the blocks that were written before it was known."""

import time

import msgspec

from replay.cassette import blocks
from replay.cassette.block_file import BlockFile
from replay.cassette.blocks import Block
from replay.cassette.records import Stream
from replay.cassette.redaction.by_value import scrub_record
from replay.cassette.redaction.known import Search
from replay.cassette.redaction.redactor import Redactor

# A long file is searched a slice at a time, so that new records still reach the disk promptly.
_SLICE_SECONDS = 0.2


class LateSecrets:
    def __init__(self, file: BlockFile, redactor: Redactor) -> None:
        self._file, self._redactor = file, redactor
        self._search = redactor.everything
        self._reader = file.reader()
        self._unsearched: list[Block] = []

    def remove(self, *, to_the_end: bool) -> None:
        deadline = time.monotonic() + _SLICE_SECONDS
        while to_the_end or time.monotonic() < deadline:
            if not self._unsearched:
                fresh, self._redactor.newly_learnt = self._redactor.newly_learnt, []
                if not fresh:
                    return
                self._search = fresh[0] if len(fresh) == 1 else self._redactor.everything
                self._reader = self._file.reader()
                # The main stream goes first: it holds the prompt, which is the likeliest place.
                self._unsearched = sorted(self._file.blocks, key=lambda block: block.stream is Stream.MAIN)
                continue
            block = self._unsearched.pop()
            if _scrubbed(block, self._reader.read(block), self._search) is not None:
                self._file.rewrite(lambda block, packed: _scrubbed(block, packed, self._redactor.everything))
                self._unsearched, self._redactor.newly_learnt = [], []


def _scrubbed(block: Block, packed: bytes, search: Search) -> bytes | None:
    # Elsewhere a secret can be a number or half typed, which a search of the bytes would miss.
    if block.stream is Stream.BLOBS and not search.find(packed):
        return None
    records = blocks.decode(packed).records
    changed = [scrub_record(record, search) for record in records]
    return msgspec.msgpack.encode(records) if any(changed) else None
