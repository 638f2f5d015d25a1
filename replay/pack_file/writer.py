"""Writing a pack. Equal pieces are stored once, and like ones as their difference."""

import hashlib
import os
import shutil
import zlib
from typing import BinaryIO

from replay.pack_file.bases import Base, Bases, sample_of
from replay.pack_file.index import encode_index
from replay.pack_file.parity import PAGE, Parity
from replay.pack_file.pieces import Pieces, Place, encode_piece

_CLOSE = 1 / 3  # of a piece's size alone: its base will serve later pieces as well as it would itself
_WORTH_A_BASE = 0.9  # of its size without that base


class PackWriter:
    def __init__(self, spool: BinaryIO) -> None:
        """The pieces wait in `spool`, an empty file, since the index goes before them."""
        self._spool = spool
        self._pieces = Pieces(self._read)
        self._bases = Bases()
        self._by_digest: dict[bytes, Place] = {}
        self.entries: dict[str, Place] = {}

    def store(self, data: bytes, kind: str = "") -> Place:
        """Pieces of one `kind` are expected to be alike."""
        digest = hashlib.sha256(data).digest()
        if digest not in self._by_digest:
            self._by_digest[digest] = self._store_new(data, kind)
        return self._by_digest[digest]

    def _store_new(self, data: bytes, kind: str) -> Place:
        """A piece that is unlike the earlier ones becomes a base itself, if that costs little."""
        sample, root = sample_of(data), None
        stored = encode_piece(data)
        if base := self._bases.nearest(len(data), sample, kind):
            difference = self._against(base.place, data)
            if len(difference) <= _CLOSE * len(stored):
                return self._append(difference)
            shallow = self._against(base.root, data) if base.root else difference
            if len(shallow) <= _WORTH_A_BASE * len(stored):
                stored, root = shallow, base.root or base.place
            if len(difference) <= _WORTH_A_BASE * len(stored):
                return self._append(difference)
        place = self._append(stored)
        self._bases.add(Base(place, len(data), root), sample, kind)
        return place

    def _against(self, base: Place, data: bytes) -> bytes:
        return encode_piece(data, base, self._pieces.read(base))

    def _append(self, stored: bytes) -> Place:
        offset = self._spool.seek(0, os.SEEK_END)
        self._spool.write(stored)
        return Place(offset, len(stored), zlib.crc32(stored))

    def _read(self, offset: int, size: int) -> bytes:
        self._spool.seek(offset)
        return self._spool.read(size)

    def finish(self, file: BinaryIO) -> None:
        self._spool.write(bytes(-self._spool.seek(0, os.SEEK_END) % PAGE))
        data_size = self._spool.tell()
        header, index = encode_index(self.entries, data_size)
        file.write(header + index)
        self._spool.seek(0)
        shutil.copyfileobj(self._spool, file)
        file.writelines(Parity(self._read, data_size).encoded())
        file.write(index + header)
