"""What the fuzzers call. Each may raise nothing but our own error for a file that is not a cassette."""

import io
import zlib
from contextlib import suppress
from functools import partial
from pathlib import Path

import zstandard

from cdprecorder import Cassette, CassetteError, Trial
from replay.cassette import blocks
from replay.cassette.compression import Decompressor
from replay.cassette.file_source import FileSource
from replay.cassette.records import Stream
from replay.diff import diff
from replay.exports.har import har
from replay.exports.json_lines import json_lines
from replay.exports.steps import step_rows
from replay.models.formats import wire_formats
from replay.models.replies import read_reply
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
        trial = Trial(Cassette(Path("fuzzed"), FileSource(Path("fuzzed"), partial(io.BytesIO, framed(data)))))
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


def read_stream(data):
    return [read_reply(wire, data) for wire in wire_formats().values()]


def stream_seeds():
    return (b"".join(events(api, Say("Hello", [("find", {"q": 1})]))) for api in wire_formats())


TARGETS = {"cassettes": (read_cassette, cassette_seeds), "streams": (read_stream, stream_seeds)}
