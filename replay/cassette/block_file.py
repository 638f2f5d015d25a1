"""The file behind a writer: blocks are appended, or the whole is replaced atomically."""

import os
import shutil
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO

import msgspec

from replay.cassette import blocks
from replay.cassette.blocks import Block
from replay.cassette.compression import Compressor, Decompressor
from replay.cassette.records import Blob, Record, Stream
from replay.output_files import refuse_to_overwrite, writing_to


class BlockFile:
    def __init__(self, path: Path, *, force: bool) -> None:
        self.path = path
        self.blocks: list[Block] = []
        self._compressor = Compressor()
        if not force:
            refuse_to_overwrite(path)
        with writing_to(path):
            self._file: BinaryIO = path.open("w+b" if force else "x+b")
        self._file.write(blocks.PREAMBLE)

    def append(self, stream: Stream, records: Sequence[Record]) -> None:
        first_blob = records[0].number if isinstance(records[0], Blob) else 0
        self._append(stream, first_blob, msgspec.msgpack.encode(records))

    def _append(self, stream: Stream, first_blob: int, packed: bytes) -> None:
        offset, sequence = self._file.seek(0, os.SEEK_END), len(self.blocks)
        payload, continues = self._compressor.compress(stream, sequence, packed)
        block = Block(
            offset, stream, sequence, continues, first_blob, len(packed), len(payload), zlib.crc32(payload)
        )
        self._file.write(block.header())
        self._file.write(payload)
        self.blocks.append(block)

    def flush(self) -> None:
        self._file.flush()

    def reader(self) -> Decompressor:
        """Of the blocks so far, until the next rewrite."""
        return Decompressor(self.blocks, partial(blocks.read_payload, self._file))

    def rewrite(self, change: Callable[[Block, bytes], bytes | None]) -> None:
        """Pass each block through `change`, which returns None to keep it."""
        # The temporary file only ever holds changed blocks, so a kill leaves no secret in it.
        target, reader = self.path.resolve(), self.reader()
        fresh = BlockFile(target.with_name(f".{target.name}.rewriting"), force=True)
        try:
            with fresh._file:
                for block in self.blocks:
                    packed = reader.read(block)
                    fresh._append(block.stream, block.first_blob, change(block, packed) or packed)
                fresh.flush()
                os.fsync(fresh._file.fileno())
            self._file.close()  # Windows cannot replace an open file
            fresh.path.replace(target)
        finally:
            fresh.path.unlink(missing_ok=True)
        self._file, self.blocks, self._compressor = target.open("r+b"), fresh.blocks, fresh._compressor

    def finish(self) -> None:
        self._file.seek(0, os.SEEK_END)
        self._file.write(blocks.encode_index(self.blocks))
        self._file.flush()
        # Test runners empty their output folder as they start, which may be after we did.
        if not (os.fstat(self._file.fileno()).st_nlink or self.path.exists()):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file.seek(0)
            with self.path.open("xb") as again:
                shutil.copyfileobj(self._file, again)

    def close(self) -> None:
        self._file.close()
