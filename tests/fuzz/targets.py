"""What the fuzzers call. Each may raise nothing but our own error for a file that is not a cassette."""

import io
import zlib
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec
import zstandard

from cdprecorder import Cassette, CassetteError, Trial
from replay.cassette import blocks
from replay.cassette.block_source import BlockSource
from replay.cassette.block_store import FileBlocks
from replay.cassette.compression import Decompressor
from replay.cassette.copying import fingerprint, write_cassette
from replay.cassette.member import Member
from replay.cassette.opening import open_blocks
from replay.cassette.records import Stream
from replay.diff import diff
from replay.exports.har import har
from replay.exports.json_lines import json_lines
from replay.exports.steps import step_rows
from replay.models.formats import wire_formats
from replay.models.replies import read_reply
from replay.pack_file import index
from replay.pack_file.pieces import encode_piece
from replay.pack_file.reader import PackFile
from replay.pack_file.writer import PackWriter
from replay.timeline import summary, timeline_lines
from tests.support.model_server import Say, events
from tests.support.paths import ROOT

_BETWEEN_BLOCKS = b"\n--block--\n"


def framed(data):
    """Checksums would stop a fuzzer at the door, so input without the magic number is given sound framing."""
    if data.startswith(blocks.MAGIC):
        return data
    file = blocks.PREAMBLE
    for sequence, part in enumerate(filter(None, data.split(_BETWEEN_BLOCKS))):
        payload = zstandard.compress(part[1:], 1)
        fields = Stream(part[0] % 4), sequence, sequence, 1, len(part) - 1, len(payload), zlib.crc32(payload)
        file += blocks.Block(0, *fields).header() + payload
    return file


def read_cassette(data):
    with suppress(CassetteError):
        trial = Trial(
            Cassette(
                Path("fuzzed"), BlockSource(FileBlocks(Path("fuzzed"), partial(io.BytesIO, framed(data))))
            )
        )
        look_at(trial)


def look_at(trial):
    summary(trial), list(timeline_lines(trial)), diff(trial, trial)
    for export in (har, json_lines, step_rows):
        list(export(trial))


def cassette_seeds():
    for path in sorted((ROOT / "cassettes").rglob("*.cassette")):
        yield path.read_bytes()
        with path.open("rb") as file:
            found = blocks.read_index(file, path.stat().st_size)
            reader = Decompressor(found, partial(blocks.read_payload, file))
            parts = [
                bytes([block.stream]) + reader.read(block) for block in found if block.stream != Stream.BLOBS
            ]
        yield _BETWEEN_BLOCKS.join(parts)


def framed_pack(data):
    """As `framed`: the parts are a member's list of blocks, then a piece for each stream, plain or as stored."""
    if data.startswith(index.MAGIC):
        return data
    listed, *parts = data.split(_BETWEEN_BLOCKS)
    writer, file = PackWriter(io.BytesIO()), io.BytesIO()
    pieces = [
        [writer._append(part[1:].ljust(20) if part.startswith(b"S") else encode_piece(part[1:]))]
        for part in [*parts, b"", b"", b"", b""][:4]
    ]
    contents = {
        "format": 2,
        "pieces": pieces,
        "rulings": {"a/b.json": pieces[0][0]},
        "blocks": msgspec.Raw(listed),
    }
    writer.entries["fuzzed.cassette"] = writer.store(msgspec.msgpack.encode(contents))
    writer.finish(file)
    return file.getvalue()


def read_pack(data):
    """Gives the trials that opened."""
    data, trials = framed_pack(data), []

    def read(offset, size):
        return data[offset : offset + size]

    with suppress(CassetteError):
        opened = PackFile("fuzzed", read, len(data))
        opened.is_intact()
        for name in opened.entries:
            with suppress(CassetteError):
                member = Member(Path(name), opened, name)
                trials.append(Trial(Cassette(Path(name), BlockSource(member))))
                trials[-1].gaps(), look_at(trials[-1])
                fingerprint(member), write_cassette(io.BytesIO(), member)
                list(map(member.ruling, member.ruling_names))
    return trials


def pack_seeds():
    yield (ROOT / "cassettes/formats/1.cassettes").read_bytes()
    store = open_blocks(ROOT / "cassettes/flights/books-unasked.cassette")
    streams, listed = [b""] * 4, []
    for block in store.blocks:
        packed = store.read(block)
        listed.append([block.stream, block.first_blob, 0, len(streams[block.stream]), len(packed)])
        streams[block.stream] += packed
    for parts in [b"P" + each for each in streams], [b"S" + encode_piece(each) for each in streams]:
        yield _BETWEEN_BLOCKS.join([msgspec.msgpack.encode(listed), *parts])


def read_stream(data):
    return [read_reply(wire, data) for wire in wire_formats().values()]


def stream_seeds():
    return (b"".join(events(api, Say("Hello", [("find", {"q": 1})]))) for api in wire_formats())


TARGETS = {
    "cassettes": (read_cassette, cassette_seeds),
    "packs": (read_pack, pack_seeds),
    "streams": (read_stream, stream_seeds),
}
