"""Finding many strings at once. Where `ahocorasick-rs` has no wheel, a slower search gives the same matches."""

from collections.abc import Sequence
from typing import Protocol

Match = tuple[int, int, int]  # the pattern's index, the start and the end


class Automaton(Protocol):
    def find_matches_as_indexes(self, haystack: bytes, overlapping: bool = False) -> list[Match]: ...


class PlainSearch:
    def __init__(self, patterns: Sequence[bytes]) -> None:
        self._patterns = patterns

    def find_matches_as_indexes(self, haystack: bytes, overlapping: bool = False) -> list[Match]:
        """In the order of their ends, and the longest first."""
        found = []
        for index, pattern in enumerate(self._patterns):
            start = -1
            while (start := haystack.find(pattern, start + 1)) >= 0:
                found.append((index, start, start + len(pattern)))
        kept: list[Match] = []
        for match in sorted(found, key=lambda each: (each[2], each[1])):
            if overlapping or not kept or match[1] >= kept[-1][2]:
                kept.append(match)
        return kept


def automaton_of(patterns: Sequence[bytes], *, quickest: bool = False) -> Automaton:
    """`quickest` costs memory, and time to build."""
    try:
        from ahocorasick_rs import BytesAhoCorasick, Implementation
    except ImportError:
        return PlainSearch(patterns)
    return BytesAhoCorasick(patterns, implementation=Implementation.DFA if quickest else None)
