"""HTTP bodies as they cross the wire: content codings, event streams and JSON."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Callable, Iterator
from functools import partial

import brotli  # type: ignore[import-untyped]
import zstandard

from replay.cassette.records import Json

MAX_MODEL_BODY_BYTES = 256 << 20  # a request can hold every screenshot of a long run
_PIECE = 1 << 16
_EVENT_STREAM = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:data|event|id|retry|):")
_OVER_LIMIT = f"is over the limit of {MAX_MODEL_BODY_BYTES >> 20} MiB"


def _gzip(data: bytes) -> Iterator[bytes]:
    return iter(partial(gzip.GzipFile(fileobj=io.BytesIO(data)).read1, _PIECE), b"")


def _deflate(data: bytes) -> Iterator[bytes]:
    yield zlib.decompressobj().decompress(data, MAX_MODEL_BODY_BYTES + 1)


def _brotli(data: bytes) -> Iterator[bytes]:
    decompressor = brotli.Decompressor()
    while piece := decompressor.process(data, output_buffer_limit=_PIECE):
        data = b""
        yield piece


def _zstd(data: bytes) -> Iterator[bytes]:
    reader = zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True)
    return iter(partial(reader.read, _PIECE), b"")


_CODINGS: dict[str, Callable[[bytes], Iterator[bytes]]] = {
    "gzip": _gzip,
    "x-gzip": _gzip,
    "deflate": _deflate,
    "br": _brotli,
    "zstd": _zstd,
}


class BodyCopy:
    """A copy of a body that is passing by. Adding to it costs no more than keeping a reference."""

    def __init__(self, coding: str = "") -> None:
        self._coding = coding.strip().lower()
        self._chunks: list[bytes] = []
        self._size = 0

    def add(self, chunk: bytes) -> None:
        if self._size <= MAX_MODEL_BODY_BYTES:
            self._chunks.append(chunk)
            self._size += len(chunk)

    def take(self) -> tuple[bytes, str | None]:
        """As much as can be decoded, and what is wrong with the rest, if the content will not show that."""
        data, self._chunks = b"".join(self._chunks), []
        if self._coding not in ("", "identity"):
            if self._coding not in _CODINGS:
                return b"", "has an unknown content encoding"
            plain = BodyCopy()
            try:
                for piece in _CODINGS[self._coding](data):
                    plain.add(piece)
                    if plain._size > MAX_MODEL_BODY_BYTES:
                        break
            except EOFError:
                pass  # an agent may leave between the last event and gzip's trailer
            except (OSError, zlib.error, brotli.error, zstandard.ZstdError):
                return plain.take()[0], f"is not valid {self._coding}"
            return plain.take()
        return (b"", _OVER_LIMIT) if self._size > MAX_MODEL_BODY_BYTES else (data, None)


def is_event_stream(body: bytes) -> bool:
    return _EVENT_STREAM.match(body) is not None


def server_sent_events(body: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The name and the data of each, including a last one that no blank line ends."""
    name, lines = b"", []
    for line in [*body.removeprefix(b"\xef\xbb\xbf").splitlines(), b""]:
        if line.startswith(b"data:"):
            lines.append(line[5:])
        elif line.startswith(b"event:"):
            name = line[6:].strip()
        elif not line:
            if data := b"\n".join(lines).strip():
                yield name, data
            name, lines = b"", []


def array_events(body: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The items of a JSON array that may be cut off, as events with no name."""
    text, position = body.decode(errors="replace"), 0
    while (start := text.find("{", position)) >= 0:
        try:
            _, position = json.JSONDecoder().raw_decode(text, start)
        except (ValueError, RecursionError):
            position = len(text)
        yield b"", text[start:position].encode()


def json_bytes(value: Json) -> bytes:
    """Half an emoji, which UTF-8 cannot hold, comes out as JSON's own escape."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")
