"""Moving a cassette's blocks into a pack and out again. Records keep their bytes, so redaction stays as it was."""

import hashlib
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import BinaryIO, NamedTuple

import msgspec

from replay.cassette import blocks
from replay.cassette.block_store import MISSING_BLOCK, BlockStore
from replay.cassette.blocks import Block, DamagedBlock
from replay.cassette.compression import Compressor, Lane, lane_of
from replay.cassette.member import Contents, MemberBlock
from replay.cassette.records import Blob, Stream
from replay.pack_file.pieces import Place
from replay.pack_file.writer import PackWriter

_PIECE_BYTES = 4 << 20  # of one stream's blocks
_SMALLEST_SHARED_BODY = 2048  # a smaller one compresses better among its neighbours


class _Copy(NamedTuple):
    stream: Stream
    first_blob: int
    packed: bytes
    lost: str = ""


def _copies(store: BlockStore) -> Iterator[_Copy]:
    for block in store.blocks:
        try:
            yield _Copy(block.stream, block.first_blob, store.read(block))
        except DamagedBlock as damage:
            yield _Copy(block.stream, block.first_blob, b"", str(damage))
    if store.lacks_a_block:
        yield _Copy(Stream.MAIN, 0, b"", MISSING_BLOCK)


def _raw_records(packed: bytes) -> list[msgspec.Raw]:
    try:
        return msgspec.msgpack.decode(packed, type=list[msgspec.Raw])
    except (ValueError, RecursionError):
        return [msgspec.Raw(packed)]


class Fingerprint(NamedTuple):
    digest: bytes  # of every record's bytes, however they are cut into blocks
    damaged: bool


def fingerprint(store: BlockStore) -> Fingerprint:
    digest, damaged = hashlib.sha256(bytes([store.format])), False
    for copy in _copies(store):
        damaged = damaged or bool(copy.lost)
        for record in _raw_records(copy.packed):
            digest.update(b"%d %d " % (copy.stream, len(record)))
            digest.update(memoryview(record))
    return Fingerprint(digest.digest(), damaged)


def _by_body(copy: _Copy) -> list[tuple[_Copy, bytes]]:
    """A block for each body, so that reading one fetches no other. Each comes with the body to share."""
    if copy.stream is Stream.BLOBS:
        with suppress(DamagedBlock):
            raw = _raw_records(copy.packed)
            blobs = [each for each in blocks.decode(copy.packed).records if isinstance(each, Blob)]
            numbers = [blob.number for blob in blobs]
            if len(blobs) == len(raw) and numbers == sorted(numbers) and numbers[:1] == [copy.first_blob]:
                return [
                    (
                        _Copy(copy.stream, blob.number, msgspec.msgpack.encode([record])),
                        blob.data if len(blob.data) >= _SMALLEST_SHARED_BODY else b"",
                    )
                    for blob, record in zip(blobs, raw, strict=True)
                ]
    return [(copy, b"")]


def write_member(pack: PackWriter, name: str, store: BlockStore, rulings: Mapping[str, bytes]) -> None:
    pieces: tuple[list[Place], list[Place], list[Place], list[Place]] = [], [], [], []
    waiting = {stream: bytearray() for stream in Stream}
    listed = []

    def end_piece(stream: Stream) -> None:
        pieces[stream].append(pack.store(bytes(waiting[stream]), stream.name))
        waiting[stream].clear()

    for whole in _copies(store):
        for (stream, first_blob, packed, lost), body in _by_body(whole):
            body_at = packed.index(body)
            rest = packed[:body_at] + packed[body_at + len(body) :]
            if waiting[stream] and len(waiting[stream]) + len(rest) > _PIECE_BYTES:
                end_piece(stream)
            within = len(pieces[stream]), len(waiting[stream]), len(rest)
            place = pack.store(body) if body else None
            listed.append(MemberBlock(stream, first_blob, *within, place, body_at, lost))
            waiting[stream] += rest
    for stream in sorted({block.stream for block in listed}):
        end_piece(stream)
    stored = {path: pack.store(data, "ruling") for path, data in rulings.items()}
    contents = Contents(store.format, pieces, listed, stored)
    pack.entries[name] = pack.store(msgspec.msgpack.encode(contents), "contents")


def _lane(packed: bytes) -> Lane | None:
    with suppress(DamagedBlock):
        return next(map(lane_of, blocks.decode(packed).records), None)
    return None


def write_cassette(file: BinaryIO, store: BlockStore) -> None:
    """In the format that it was recorded in. A block that is lost stays a gap."""
    compressor = Compressor()
    written: list[Block] = []
    file.write(blocks.preamble(store.format))
    for sequence, (stream, first_blob, packed, lost) in enumerate(_copies(store)):
        payload, continues = (b"", sequence) if lost else compressor.compress(_lane(packed), sequence, packed)
        checksum = zlib.crc32(payload) ^ bool(lost)
        written.append(Block(0, stream, sequence, continues, first_blob, len(packed), len(payload), checksum))
        file.write(written[-1].header() + payload)
    file.write(blocks.encode_index(written))
