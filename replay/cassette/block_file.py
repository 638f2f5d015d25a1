"""The file behind a writer: blocks are appended, or the whole is replaced atomically."""

import os
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO

import msgspec

from replay.cassette import blocks
from replay.cassette.blocks import Block
from replay.cassette.records import Blob, Record, Stream
from replay.errors import InputError


def refuse_to_overwrite(path: Path) -> None:
    if path.is_file():
        raise InputError(f"{path} exists; choose another name, or pass --force to overwrite it")


class BlockFile:
    def __init__(self, path: Path, *, force: bool) -> None:
        self.path = path
        self.blocks: list[Block] = []
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file: BinaryIO = path.open("w+b" if force else "x+b")
        except OSError as error:
            if isinstance(error, FileExistsError):
                refuse_to_overwrite(path)
            raise InputError(f"cannot write {path}: {error.strerror}") from None
        self._file.write(blocks.PREAMBLE)

    def append(self, stream: Stream, records: Sequence[Record]) -> None:
        first_blob = records[0].number if isinstance(records[0], Blob) else 0
        _append(self._file, self.blocks, stream, first_blob, blocks.compress(msgspec.msgpack.encode(records)))

    def flush(self) -> None:
        self._file.flush()

    def read(self, block: Block) -> bytes:
        return blocks.decompress(blocks.read_payload(self._file, block))

    def rewrite(self, change: Callable[[Block, bytes], bytes | None]) -> None:
        """Pass each block through `change`, which returns None to keep it."""
        # The temporary file only ever holds changed blocks, so a kill leaves no secret in it.
        target = self.path.resolve()
        temporary = target.with_name(f".{target.name}.rewriting")
        rewritten: list[Block] = []
        try:
            with temporary.open("wb") as file:
                file.write(blocks.PREAMBLE)
                for block in self.blocks:
                    payload = blocks.read_payload(self._file, block)
                    if (packed := change(block, blocks.decompress(payload))) is not None:
                        payload = blocks.compress(packed)
                    _append(file, rewritten, block.stream, block.first_blob, payload)
                file.flush()
                os.fsync(file.fileno())
            self._file.close()  # Windows cannot replace an open file
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
        self._file, self.blocks = target.open("r+b"), rewritten

    def finish(self) -> None:
        self._file.seek(0, os.SEEK_END)
        self._file.write(blocks.encode_index(self.blocks))
        self._file.flush()

    def close(self) -> None:
        self._file.close()


def _append(file: BinaryIO, written: list[Block], stream: Stream, first_blob: int, payload: bytes) -> None:
    offset = file.seek(0, os.SEEK_END)
    block = Block(offset, stream, len(written), first_blob, len(payload), zlib.crc32(payload))
    file.write(block.header())
    file.write(payload)
    written.append(block)
