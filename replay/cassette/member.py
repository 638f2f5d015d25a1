"""A cassette inside a pack: its blocks, which lie in the pack's pieces, and the rulings that go with it."""

from pathlib import Path
from typing import Annotated

import msgspec

from replay.cassette.block_store import known_format
from replay.cassette.blocks import DamagedBlock
from replay.cassette.records import Stream
from replay.errors import CassetteError
from replay.pack_file.index import is_safe_name
from replay.pack_file.pieces import DamagedPiece, Place
from replay.pack_file.reader import PackFile

_Count = Annotated[int, msgspec.Meta(ge=0, lt=2**32)]


class MemberBlock(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    stream: Stream
    first_blob: _Count
    piece: _Count  # among those of its stream
    start: _Count
    length: _Count
    body: Place | None = None  # cut out of the block, so that members can share it
    body_at: _Count = 0
    lost: str = ""  # why it could not be read when it was packed


class Contents(msgspec.Struct):
    format: int
    pieces: tuple[list[Place], list[Place], list[Place], list[Place]]  # by stream
    blocks: list[MemberBlock]
    rulings: dict[str, Place]  # by path in the folder of judge replies


_decoder = msgspec.msgpack.Decoder(Contents)


class Member:
    lacks_a_block = False  # one that the cassette lacked is listed as lost

    def __init__(self, path: Path, pack: PackFile, name: str) -> None:
        if name not in pack.entries:
            raise CassetteError(f"cannot read {path}: the pack has no such member")
        self._path, self._pieces = path, pack.pieces
        try:
            self._contents = _decoder.decode(self._pieces.read(pack.entries[name]))
        except (DamagedPiece, ValueError, RecursionError) as error:
            raise CassetteError(f"{path} is damaged: {error}") from None
        self.format = known_format(path, self._contents.format)
        self.blocks = self._contents.blocks

    def read(self, block: MemberBlock) -> bytes:
        try:
            packed = self._pieces.read(self._place_of(block))[block.start : block.start + block.length]
            if block.body:
                return b"".join(
                    [packed[: block.body_at], self._pieces.read(block.body), packed[block.body_at :]]
                )
        except DamagedPiece as damage:
            raise DamagedBlock(str(damage)) from None
        return packed

    def verify(self, blocks: list[MemberBlock]) -> None:
        try:
            self._pieces.verify([*map(self._place_of, blocks), *(each.body for each in blocks if each.body)])
        except DamagedPiece as damage:
            raise DamagedBlock(str(damage)) from None

    def _place_of(self, block: MemberBlock) -> Place:
        places = self._contents.pieces[block.stream]
        if block.lost or block.piece >= len(places):
            raise DamagedBlock(block.lost or "a block lies in no piece of the pack")
        return places[block.piece]

    @property
    def ruling_names(self) -> list[str]:
        return list(filter(is_safe_name, self._contents.rulings))

    def ruling(self, name: str) -> bytes | None:
        try:
            return self._pieces.read(place) if (place := self._contents.rulings.get(name)) else None
        except DamagedPiece as damage:
            raise CassetteError(f"a ruling on {self._path} is damaged: {damage}") from None
