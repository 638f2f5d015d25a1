"""A piece is one zstd frame. It may be compressed against an earlier piece, its base."""

import struct
import threading
import zlib
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from typing import Annotated, NamedTuple

import msgspec
import zstandard

from replay.pack_file.parity import Parity, Read

MAX_PIECE_BYTES = 128 << 20  # decompressed
MAX_BASES = 2  # in a row, which bounds the work of reading any piece
_KEPT_BYTES = 32 << 20
_FETCH_BYTES = 8 << 20
_LEVEL = 9
_HEADER = struct.Struct("<IQII")  # the decompressed size, and the base's place


class DamagedPiece(Exception):
    pass


class Place(NamedTuple):
    """Where a piece is. With the checksum here, no other bytes can be taken for it."""

    offset: Annotated[int, msgspec.Meta(ge=0)]
    size: Annotated[int, msgspec.Meta(ge=_HEADER.size, le=2 * MAX_PIECE_BYTES)]
    checksum: int


def _as_prefix(base: bytes) -> zstandard.ZstdCompressionDict | None:
    return zstandard.ZstdCompressionDict(base, zstandard.DICT_TYPE_RAWCONTENT) if base else None


def encode_piece(data: bytes, base_place: Place | None = None, base: bytes = b"") -> bytes:
    reach = (len(base) + len(data)).bit_length()
    parameters = zstandard.ZstdCompressionParameters.from_level(
        _LEVEL,
        source_size=len(data),
        dict_size=len(base),
        window_log=min(max(reach, 10), 27),
        hash_log=min(max(reach, 10), 23),  # the level's own would forget most of a large base
    )
    compressor = zstandard.ZstdCompressor(compression_params=parameters, dict_data=_as_prefix(base))
    return _HEADER.pack(len(data), *(base_place or (0, 0, 0))) + compressor.compress(data)


def _header_of(stored: bytes, depth: int) -> tuple[int, Place | None]:
    length, offset, size, checksum = _HEADER.unpack_from(stored)
    if length > MAX_PIECE_BYTES or (size and (depth == MAX_BASES or size < _HEADER.size)):
        raise DamagedPiece("a piece of the pack is past the format's limits")
    return length, Place(offset, size, checksum) if size else None


class Pieces:
    """Keeps the latest pieces, so that what members share is fetched and decompressed once."""

    def __init__(self, read: Read, data_size: int | None = None) -> None:
        """Without `data_size`, the pack is still being written."""
        self._read, self._data_size = read, data_size
        self._sound: set[Place] = set()
        self._kept: OrderedDict[Place, bytes] = OrderedDict()
        self._kept_bytes = 0
        self._lock = threading.Lock()
        self.repaired: set[Place] = set()

    def read(self, place: Place, depth: int = 0) -> bytes:
        with self._lock:
            if place in self._kept:
                self._kept.move_to_end(place)
                return self._kept[place]
        stored = self._checked(place, self._fetch(place.offset, place.size))
        length, base = _header_of(stored, depth)
        prefix = _as_prefix(self.read(base, depth + 1) if base else b"")
        try:
            frame = zstandard.ZstdDecompressor(dict_data=prefix).stream_reader(stored[_HEADER.size :])
            data = frame.read(length)
        except zstandard.ZstdError as error:
            raise DamagedPiece(f"a piece of the pack does not decompress ({error})") from None
        if len(data) != length:
            raise DamagedPiece("a piece of the pack is shorter than it says")
        self._keep(place, data)
        return data

    def verify(self, places: Iterable[Place], depth: int = 0) -> None:
        """Check the checksums of these pieces and of their bases, without decompressing."""
        unchecked = sorted(set(places) - self._sound)
        bases = []
        for run in _adjoining(unchecked):
            start = run[0].offset
            data = self._fetch(start, run[-1].offset + run[-1].size - start)
            for place in run:
                stored = self._checked(place, data[place.offset - start : place.offset - start + place.size])
                bases.append(_header_of(stored, depth)[1])
        if any(bases):
            self.verify(filter(None, bases), depth + 1)
        self._sound.update(unchecked)

    def _fetch(self, offset: int, size: int) -> bytes:
        if self._data_size is not None and offset + size > self._data_size:
            raise DamagedPiece("a piece lies outside the pack")
        return self._read(offset, size)

    def _checked(self, place: Place, stored: bytes) -> bytes:
        if _is_at(place, stored):
            return stored
        again = self._data_size and Parity(self._read, self._data_size).repaired(place.offset, place.size)
        if not (again and _is_at(place, again)):
            raise DamagedPiece("a piece of the pack fails its checksum, and cannot be repaired")
        self.repaired.add(place)
        return again

    def _keep(self, place: Place, data: bytes) -> None:
        with self._lock:
            self._sound.add(place)
            if place not in self._kept:
                self._kept[place] = data
                self._kept_bytes += len(data)
            while self._kept_bytes > _KEPT_BYTES and len(self._kept) > 1:
                self._kept_bytes -= len(self._kept.popitem(last=False)[1])


def _is_at(place: Place, stored: bytes) -> bool:
    return len(stored) == place.size and zlib.crc32(stored) == place.checksum


def _adjoining(places: list[Place]) -> Iterator[list[Place]]:
    """Each run is one request to a remote store."""
    run: list[Place] = []
    for place in places:
        if run and (
            run[-1].offset + run[-1].size != place.offset or place.offset - run[0].offset > _FETCH_BYTES
        ):
            yield run
            run = []
        run.append(place)
    if run:
        yield run
