"""The framing of a cassette: a preamble, checksummed blocks, and a closing index."""

import re
import struct
import zlib
from collections.abc import Iterator, Sequence
from typing import BinaryIO, NamedTuple

import msgspec

from replay.cassette.records import (
    SUBJECTS,
    Action,
    ActionRevised,
    AnyRecord,
    CallEnded,
    CallStarted,
    EffectSeen,
    Emulated,
    Message,
    Record,
    Started,
    StateNoted,
    Stream,
    TaskGiven,
    ToolAdded,
)

MAGIC = b"\x89CDPREC\n"
FORMAT = 2


def preamble(version: int) -> bytes:
    return MAGIC + struct.pack("<I", version)


PREAMBLE = preamble(FORMAT)

MAX_BODY_BYTES = 64 << 20
MAX_BLOCK_BYTES = 128 << 20  # decompressed
MAX_NESTING = 100

_BLOCK_MARK = b"\xf0BLK"
_INDEX_MARK = b"\xf0IDX"
_FIELDS = struct.Struct("<4sBIIIIII")
_CHECKSUM = struct.Struct("<I")
_TRAILER = struct.Struct("<I4s")
HEADER_SIZE = _FIELDS.size + _CHECKSUM.size

_decoder = msgspec.msgpack.Decoder(list[AnyRecord])
_one_decoder = msgspec.msgpack.Decoder(AnyRecord)
# How msgspec reports a tag, and a `Literal`'s value, that it does not know.
_UNKNOWN_NAME = re.compile(r"Invalid value .* - at `\$\.record`|Invalid enum value .*", re.DOTALL)
_JSON_FIELDS: dict[type[Record], tuple[str, ...]] = {
    Started: ("provenance",),
    ToolAdded: ("input_schema", "annotations"),
    CallStarted: ("input",),
    Action: ("arguments",),
    ActionRevised: ("arguments",),
    Emulated: ("arguments",),
    CallEnded: ("output",),
    Message: ("tool_calls",),
    StateNoted: ("value",),
    TaskGiven: ("messages",),
    EffectSeen: ("value",),
}


class DamagedBlock(Exception):
    pass


class Block(NamedTuple):
    """Where a block is and what it holds."""

    offset: int  # of its header
    stream: Stream
    sequence: int  # from 0, over all streams, so that a lost block is noticed
    continues: int  # the block whose zstd frame this one goes on with; itself if it starts one
    first_blob: int  # 0 outside the blob stream
    packed_size: int  # decompressed
    size: int
    checksum: int

    @property
    def end(self) -> int:
        return self.offset + HEADER_SIZE + self.size

    @property
    def starts_frame(self) -> bool:
        return self.continues >= self.sequence

    def header(self) -> bytes:
        fields = _FIELDS.pack(_BLOCK_MARK, *self[1:])
        return fields + _CHECKSUM.pack(zlib.crc32(fields))


def _parse_header(header: bytes, offset: int) -> Block | None:
    fields = header[: _FIELDS.size]
    if len(header) < HEADER_SIZE or header[_FIELDS.size :] != _CHECKSUM.pack(zlib.crc32(fields)):
        return None
    mark, stream, *rest = _FIELDS.unpack(fields)
    return Block(offset, Stream(stream), *rest) if mark == _BLOCK_MARK and stream < len(Stream) else None


def read_payload(file: BinaryIO, block: Block) -> bytes:
    """The block's records, still compressed."""
    file.seek(block.offset + HEADER_SIZE)
    payload = file.read(min(block.size, 2 * MAX_BLOCK_BYTES))
    if zlib.crc32(payload) != block.checksum:
        raise DamagedBlock("a block fails its checksum")
    return payload


class Decoded(NamedTuple):
    records: Sequence[Record]
    whole: bool  # False if records that a later release defines were left out


def decode(packed: bytes) -> Decoded:
    try:
        try:
            records, whole = Decoded(_decoder.decode(packed), True)
        except msgspec.ValidationError:
            each = [_if_known(raw) for raw in msgspec.msgpack.decode(packed, type=list[msgspec.Raw])]
            records, whole = [record for record in each if record], None not in each
        # msgpack can hold what JSON cannot, such as a number for a key. Nothing that we write does.
        free = [getattr(record, name) for record in records for name in _JSON_FIELDS.get(type(record), ())]
        if free and msgspec.json.decode(msgspec.json.encode(free)) != free:
            raise ValueError("a value is not JSON")
    except (ValueError, TypeError, RecursionError) as error:
        raise DamagedBlock(f"a block does not hold valid records ({error})") from None
    return Decoded(records, whole)


def _if_known(raw: msgspec.Raw) -> Record | None:
    try:
        record: Record = _one_decoder.decode(raw)
    except msgspec.ValidationError as error:
        if not _UNKNOWN_NAME.fullmatch(str(error)):
            raise
        match msgspec.msgpack.decode(raw):
            case {"record": "Started", "covers": [*covers]} as fields:
                # That it covers more than we can ask about takes nothing away.
                known = [subject for subject in covers if subject in SUBJECTS]
                return msgspec.convert(fields | {"covers": known}, Started)
        return None
    return record


def encode_index(blocks: Sequence[Block]) -> bytes:
    return b"".join(block.header() for block in blocks) + _TRAILER.pack(len(blocks), _INDEX_MARK)


def read_index(file: BinaryIO, size: int) -> list[Block] | None:
    """None unless the file ends in an index that accounts for every byte."""
    if size < len(PREAMBLE) + _TRAILER.size:
        return None
    file.seek(size - _TRAILER.size)
    count, mark = _TRAILER.unpack(file.read(_TRAILER.size))
    start = size - _TRAILER.size - count * HEADER_SIZE
    if mark != _INDEX_MARK or start < len(PREAMBLE):
        return None
    file.seek(start)
    headers = file.read(count * HEADER_SIZE)
    blocks, offset = [], len(PREAMBLE)
    for position in range(0, len(headers), HEADER_SIZE):
        if (block := _parse_header(headers[position : position + HEADER_SIZE], offset)) is None:
            return None
        blocks.append(block)
        offset = block.end
    return blocks if offset == start else None


def scan(file: BinaryIO, size: int) -> list[Block]:
    """Find the blocks without an index, passing over damage. A later block takes the place of its namesake."""
    return [block for _, block in sorted({block.sequence: block for block in _headers(file, size)}.items())]


def _headers(file: BinaryIO, size: int) -> Iterator[Block]:
    offset, sequence = len(PREAMBLE), -1
    while offset + HEADER_SIZE <= size:
        file.seek(offset)
        block = _parse_header(file.read(HEADER_SIZE), offset)
        if block is None:
            file.seek(offset + 1)
            ahead = file.read(1 << 14)
            found = ahead.find(_BLOCK_MARK)
            offset += 1 + (found if found >= 0 else max(len(ahead) - len(_BLOCK_MARK), 0))
        elif block.end > size or (block.sequence <= sequence and not _is_whole(file, block)):
            return  # the remains of the index, or a block that was cut off
        else:
            yield block
            offset, sequence = block.end, max(sequence, block.sequence)


def _is_whole(file: BinaryIO, block: Block) -> bool:
    try:
        read_payload(file, block)
    except DamagedBlock:
        return False
    return True
