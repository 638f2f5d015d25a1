"""Finding the stored piece that is most like a new one, by a sample of the words in each."""

import heapq
import string
import zlib
from collections import Counter, defaultdict, deque
from typing import NamedTuple

from replay.pack_file.pieces import Place

_SAMPLE_SIZE = 32
_SHORTEST_WORD = 5  # shorter runs of letters also occur in ids, which differ in every run
_RECENT = 8
_ANY = -1  # a mark that every piece has
_ONLY_LETTERS = bytes(byte if chr(byte) in string.ascii_letters else ord(" ") for byte in range(256))


class Base(NamedTuple):
    place: Place
    length: int
    root: Place | None  # its own base, which has none


def sample_of(data: bytes) -> list[int]:
    """The lowest hashes of its words, so that like data gives like samples."""
    words = set(data.translate(_ONLY_LETTERS).split())
    return heapq.nsmallest(_SAMPLE_SIZE, (zlib.crc32(word) for word in words if len(word) >= _SHORTEST_WORD))


class Bases:
    def __init__(self) -> None:
        self._by_mark: dict[tuple[str, int], deque[Base]] = defaultdict(lambda: deque(maxlen=_RECENT))

    def add(self, base: Base, sample: list[int], kind: str) -> None:
        for mark in (*sample, _ANY):
            self._by_mark[kind, mark].append(base)

    def nearest(self, length: int, sample: list[int], kind: str) -> Base | None:
        """Pieces of a named kind are always worth trying; others have to share a quarter of the sample."""
        votes = Counter(base for mark in sample for base in self._by_mark.get((kind, mark), ()))
        likely = [base for base, count in votes.items() if count * 4 >= len(sample)]
        likely += self._by_mark.get((kind, _ANY), ()) if kind else ()
        return max(
            likely,
            key=lambda base: (votes[base] + 1) * min(base.length, length) / max(base.length, length, 1),
            default=None,
        )
