"""The file behind a writer: blocks are appended, and replaced one by one to remove a secret."""

import os
import shutil
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

import msgspec

from replay.cassette import blocks
from replay.cassette.blocks import Block
from replay.cassette.compression import Compressor, Decompressor, alone, lane_of
from replay.cassette.records import Blob, Record, Stream
from replay.files.writing import refuse_to_overwrite, writing_to


class BlockFile:
    def __init__(self, path: Path, *, force: bool) -> None:
        self.path = path
        self.blocks: list[Block] = []
        self._compressor = Compressor()
        if not force:
            refuse_to_overwrite(path)
        with writing_to(path):
            self._file: BinaryIO = path.open("w+b" if force else "x+b", buffering=0)
            self._write(0, blocks.PREAMBLE)
        self._end, self._has_holes = len(blocks.PREAMBLE), False

    def append(self, stream: Stream, records: Sequence[Record]) -> None:
        first_blob = records[0].number if isinstance(records[0], Blob) else 0
        packed, sequence = msgspec.msgpack.encode(records), len(self.blocks)
        payload, continues = self._compressor.compress(lane_of(records[0]), sequence, packed)
        self._put(
            Block(0, stream, sequence, continues, first_blob, len(packed), len(payload), zlib.crc32(payload)),
            payload,
        )

    def _put(self, block: Block, payload: bytes) -> None:
        block = block._replace(offset=self._end)
        self._write(self._end, block.header() + payload)
        self._end = block.end
        self.blocks.append(block)

    def reader(self) -> Decompressor:
        """Of the blocks so far, until one is replaced."""
        return Decompressor(self.blocks, partial(blocks.read_payload, self._file))

    def replace(self, block: Block, change: Callable[[Block, bytes], bytes | None]) -> None:
        """Pass a block, and those that continue it, through `change`, which returns None to keep one.

        It costs the same in a file of any size, and leaves a file that opens wherever a kill stops it.
        """
        reader = self.reader()
        chain = [(each, reader.read(each)) for each in reader.from_on(block)]
        self._compressor.end_frame_with(chain[-1][0].sequence)
        for old, packed in reversed(chain):
            self._replace(old, change(old, packed) or packed)

    def _replace(self, old: Block, packed: bytes) -> None:
        payload = alone(packed)
        payload = payload if len(payload) <= old.size else alone(packed, harder=True)
        fits = len(payload) <= old.size
        payload = payload.ljust(old.size * fits, b"\0")
        offset = old.offset if fits else self._end
        new = old._replace(
            offset=offset,
            continues=old.sequence,
            packed_size=len(packed),
            size=len(payload),
            checksum=zlib.crc32(payload),
        )
        if fits:
            # A kill can cut a long write short, and then this copy takes the block's place.
            with suppress(OSError):
                self._write(self._end, new.header() + payload)
        try:
            self._write(offset, new.header() + payload)
        except OSError:  # with no room for the new block, the secret still has to go
            self.blocks[old.sequence] = wiped = old._replace(continues=old.sequence)
            self._write(old.offset, wiped.header() + bytes(old.size))
        else:
            self.blocks[old.sequence] = new
            if not fits:
                self._end, self._has_holes = new.end, True
                self._write(old.offset, bytes(old.end - old.offset))
        self._file.truncate(self._end)

    def _write(self, offset: int, data: bytes) -> None:
        self._file.seek(offset)
        written = memoryview(data)
        while written:
            written = written[self._file.write(written) :]

    def _close_holes(self) -> None:
        target = self.path.resolve()
        fresh = BlockFile(target.with_name(f".{target.name}.rewriting"), force=True)
        try:
            for block in self.blocks:
                fresh._put(block, blocks.read_payload(self._file, block))
            os.fsync(fresh._file.fileno())
            fresh.close()
            self._file.close()  # Windows cannot replace an open file
            fresh.path.replace(target)
        finally:
            fresh.close()
            fresh.path.unlink(missing_ok=True)
        self._file, self.blocks, self._end = target.open("r+b", buffering=0), fresh.blocks, fresh._end
        self._has_holes = False

    def finish(self) -> None:
        if self._has_holes:
            with suppress(OSError):  # it is whole as it is, and opens without an index
                self._close_holes()
        if not self._has_holes:
            self._write(self._end, blocks.encode_index(self.blocks))
        # Test runners empty their output folder as they start, which may be after we did.
        if not (os.fstat(self._file.fileno()).st_nlink or self.path.exists()):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file.seek(0)
            with self.path.open("xb") as again:
                shutil.copyfileobj(self._file, again)

    def close(self) -> None:
        self._file.close()
