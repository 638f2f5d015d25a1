"""The header and the index. A pack has each at both ends, so one bad spot or a lost end leaves a copy."""

import os
import struct
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import PureWindowsPath
from typing import NamedTuple

import msgspec
import zstandard

from replay.errors import CassetteError
from replay.files.reading import LFS_POINTER
from replay.pack_file.parity import Parity, Read
from replay.pack_file.pieces import Place

MAGIC = b"\x89CDPPAK\n"
FORMAT = 1
_FIELDS = struct.Struct("<8sIIIQ")
HEADER_SIZE = _FIELDS.size + 4
_MAX_INDEX_BYTES = 1 << 30  # decompressed


class Header(NamedTuple):
    format: int
    index_size: int
    index_checksum: int
    data_size: int

    @property
    def data_start(self) -> int:
        return HEADER_SIZE + self.index_size

    def encoded(self) -> bytes:
        fields = _FIELDS.pack(MAGIC, *self)
        return fields + zlib.crc32(fields).to_bytes(4, "little")

    def data_reader(self, read: Read) -> Read:
        return lambda offset, size: read(self.data_start + offset, size)


def is_safe_name(name: str) -> bool:
    """Whether it stays inside the folder that it is taken out into, on any system."""
    parts = name.replace("\\", "/").split("/")
    return not ({"", ".", ".."}.intersection(parts) or "\0" in name or PureWindowsPath(name).drive)


def encode_index(entries: Mapping[str, Place], data_size: int) -> tuple[bytes, bytes]:
    """The header and the index."""
    named = {os.fsencode(name): place for name, place in entries.items()}
    index = zstandard.compress(msgspec.msgpack.encode(named), 9)
    return Header(FORMAT, len(index), zlib.crc32(index), data_size).encoded(), index


def read_header(name: str, read: Read, size: int) -> Header:
    start = read(0, 64)
    header = _parsed(start[:HEADER_SIZE]) or _parsed(read(max(size - HEADER_SIZE, 0), HEADER_SIZE))
    if header and header.format == FORMAT:
        return header
    if header:
        raise CassetteError(f"{name} uses pack format {header.format}; upgrade cdprecorder to read it")
    if start.startswith(LFS_POINTER.encode()):
        raise CassetteError(f"{name} is a Git LFS pointer, not a pack; run `git lfs pull`")
    problem = "is damaged at both ends" if start.startswith(MAGIC) else "is not a pack of cassettes"
    raise CassetteError(f"{name} {problem}")


def _parsed(data: bytes) -> Header | None:
    if len(data) < HEADER_SIZE:
        return None
    header = Header(*_FIELDS.unpack_from(data)[1:])
    return header if header.encoded() == data and header.data_size < 1 << 60 else None


def read_index(name: str, read: Read, header: Header) -> dict[str, Place]:
    for offset in HEADER_SIZE, header.data_start + Parity(read, header.data_size).end:
        stored = read(offset, header.index_size)
        if zlib.crc32(stored) != header.index_checksum:
            continue
        with suppress(zstandard.ZstdError, msgspec.DecodeError):
            if 0 <= zstandard.frame_content_size(stored) <= _MAX_INDEX_BYTES:
                named = msgspec.msgpack.decode(zstandard.decompress(stored), type=dict[bytes, Place])
                entries = {os.fsdecode(each): place for each, place in named.items()}
                if all(map(is_safe_name, entries)):
                    return entries
    raise CassetteError(f"{name} is damaged: neither copy of its index can be read")
