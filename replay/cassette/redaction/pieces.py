"""A secret that travels a few characters to a message, as a terminal sends keys and a chat streams words."""

import json
import re
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Hashable, Iterator
from contextlib import suppress
from itertools import accumulate
from typing import NamedTuple

from replay.cassette.placeholders import OMITTED, PLACEHOLDER
from replay.cassette.records import Blob
from replay.cassette.redaction.search import Search

_MESSAGE_TYPES = ("text/plain", "application/octet-stream", "text/event-stream")
_LONGEST_MESSAGE, _LONGEST_PIECE = 512, 32
_SHORTEST_FOUND = 4
_MOST_ROWS, _MOST_PIECES = 512, 1024  # a site can send messages without end
_STRING = re.compile(rb'"((?:[^"\\]|\\.)*+)"(\s*:)?')
_NUMBER = re.compile(rb"\d+")


class Cut(NamedTuple):
    """Which piece of a message goes, and what takes its place."""

    place: int
    text: bytes


class _Piece(NamedTuple):
    blob: int
    text: bytes


def may_be_a_piece(data: bytes, mime: str) -> bool:
    """Such a message needs a blob of its own: shared ones would spell the secret by their numbers."""
    return len(data) <= _LONGEST_MESSAGE and mime in _MESSAGE_TYPES


def _spans(data: bytes) -> list[tuple[int, int]]:
    """JSON's string values; or else the message, and what follows a byte that names its channel."""
    values = [found.span(1) for found in _STRING.finditer(data) if not found[2]]
    return values or [(0, len(data)), (1, len(data))]


def _pieces(blob: Blob) -> Iterator[tuple[Hashable, int, bytes]]:
    """Each with the kind of its message, and its place there."""
    data = blob.data
    form = _STRING.sub(lambda found: found[0] if found[2] else b'""', data)
    is_json = b'""' in form
    form = _NUMBER.sub(b"", form)
    for place, (start, end) in enumerate(_spans(data)):
        text = data[start:end]
        if is_json and b"\\" in text:
            with suppress(ValueError):
                text = json.loads(b'"%s"' % text).encode(errors="replace")
        if text:
            kind = blob.outgoing, form if is_json else data[:start]
            # Only its ends can be part of a secret that another message goes on with.
            is_long = len(text) > 2 * _LONGEST_PIECE
            yield kind, place, text[:_LONGEST_PIECE] + b" " + text[-_LONGEST_PIECE:] if is_long else text


def cut_from(blob: Blob, cuts: list[Cut]) -> None:
    for place, text in cuts:
        start, end = spans[place] if place < len(spans := _spans(blob.data)) else (0, len(blob.data))
        if not PLACEHOLDER.fullmatch(blob.data.decode("latin-1")):
            blob.data, blob.redacted = blob.data[:start] + text + blob.data[end:], True


class Pieces:
    """What stands at one place in messages of one kind makes a row, which is searched as one text."""

    def __init__(self) -> None:
        self._rows: dict[tuple[Hashable, int], deque[_Piece]] = {}  # the latest last
        self._grown: set[tuple[Hashable, int]] = set()
        self._cut: set[tuple[int, int]] = set()

    def add(self, blob: Blob) -> None:
        for kind, place, text in _pieces(blob) if may_be_a_piece(blob.data, blob.mime) else ():
            row = self._rows.pop((kind, place), None) or deque()
            row.append(_Piece(blob.number, text))
            self._rows[kind, place] = row
            self._grown.add((kind, place))

    def cuts(self, search: Search, *, everywhere: bool) -> dict[int, list[Cut]]:
        """The new ones, by blob. `everywhere` says that there is a new secret to search old rows for."""
        cuts: dict[int, list[Cut]] = {}
        for (kind, place), row in self._rows.items():
            if everywhere or (kind, place) in self._grown:
                for number, text in _found_in(list(row), search):
                    if (number, place) not in self._cut:
                        self._cut.add((number, place))
                        cuts.setdefault(number, []).append(Cut(place, text))
                while len(row) > _MOST_PIECES:
                    row.popleft()
        self._rows, self._grown = dict(list(self._rows.items())[-_MOST_ROWS:]), set()
        return cuts


def _found_in(row: list[_Piece], search: Search) -> Iterator[tuple[int, bytes]]:
    found = search.find(b"".join(piece.text for piece in row))
    ends = list(accumulate(len(piece.text) for piece in row)) if found else []
    for start, end, placeholder in found:
        first, last = bisect_right(ends, start), bisect_left(ends, end)
        if first < last and end - start >= _SHORTEST_FOUND:
            yield row[first].blob, placeholder or OMITTED.encode()
            yield from ((piece.blob, OMITTED.encode()) for piece in row[first + 1 : last + 1])
