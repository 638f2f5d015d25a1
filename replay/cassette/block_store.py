"""Where a cassette's blocks are kept: in a file of its own, or in a pack."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from replay.cassette import blocks
from replay.cassette.blocks import Block, DamagedBlock
from replay.cassette.compression import Decompressor
from replay.cassette.older_formats import CONVERTERS
from replay.errors import CassetteError
from replay.files.locations import cause_of
from replay.files.reading import LFS_POINTER

MISSING_BLOCK = "a block is missing"


class BlockStore(Protocol):
    """Each block has `stream` and `first_blob`. The methods raise `DamagedBlock`."""

    format: int
    lacks_a_block: bool

    @property
    def blocks(self) -> Sequence[Any]:
        """In the order in which they were written."""

    def read(self, block: Any) -> bytes:
        """Its records, as msgpack."""

    def verify(self, blocks: list[Any]) -> None:
        """Check checksums, without decompressing."""


class FileBlocks:
    """It holds no file open."""

    def __init__(self, path: Path, opener: Callable[[], BinaryIO]) -> None:
        with opener() as file:
            self.format = _format_of(path, file.read(64))
            size = file.seek(0, os.SEEK_END)
            self.blocks = blocks.read_index(file, size) or blocks.scan(file, size)
        self.lacks_a_block = bool(self.blocks) and self.blocks[-1].sequence != len(self.blocks) - 1
        self._decompressor = Decompressor(self.blocks, partial(_read_payload, path, opener))

    def read(self, block: Block) -> bytes:
        return self._decompressor.read(block)

    def verify(self, blocks: list[Block]) -> None:
        self._decompressor.verify(blocks)


def _read_payload(path: Path, opener: Callable[[], BinaryIO], block: Block) -> bytes:
    try:
        with opener() as file:
            return blocks.read_payload(file, block)
    except DamagedBlock:
        raise
    except Exception as error:  # each remote store has errors of its own
        raise CassetteError(f"cannot read {path}: {cause_of(error)}") from None


def known_format(path: Path, version: int) -> int:
    if version == blocks.FORMAT or version in CONVERTERS:
        return version
    advice = "; upgrade cdprecorder to read it" if version > blocks.FORMAT else ", which no release wrote"
    raise CassetteError(f"{path} uses cassette format {version}{advice}")


def _format_of(path: Path, start: bytes) -> int:
    if len(start) < len(blocks.PREAMBLE) and blocks.MAGIC.startswith(start[: len(blocks.MAGIC)]):
        return blocks.FORMAT  # it was cut off before any record
    if start.startswith(blocks.MAGIC):
        return known_format(path, int.from_bytes(start[len(blocks.MAGIC) : len(blocks.PREAMBLE)], "little"))
    if start.startswith(LFS_POINTER.encode()):
        raise CassetteError(f"{path} is a Git LFS pointer, not a cassette; run `git lfs pull`")
    raise CassetteError(f"{path} is not a cassette")
