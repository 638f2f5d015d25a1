"""Ids that a page makes afresh on each run, and expects to find in the replies."""

import re
from collections import Counter
from difflib import SequenceMatcher

# In a binary message, stars pad a placeholder to the length of its value.
_PLACEHOLDER = rb"\[redacted:\d+\]\**"
_WORD = re.compile(rb"(%s|[A-Za-z0-9]+(?:-[A-Za-z0-9]+)*)" % _PLACEHOLDER)
_PLAIN_WORD = re.compile(rb"(?<![A-Za-z0-9-])[A-Za-z]+(?![A-Za-z0-9-])")
_COUNTER = re.compile(rb'("\w*(?:id|Id|ID|ref|seq)"\s*:\s*"?)(\d{1,5})\b(?!-)')
_DIGIT = re.compile(rb"\d")
_MOST_ALIGNED = 2000  # parts of a message; aligning more takes too long
_LARGEST = 1 << 20


def likeness(old: bytes, new: bytes) -> float:
    """From 0 to 1, by their plain words. Ids and times do not count."""
    first, second = (Counter(_PLAIN_WORD.findall(each[:_LARGEST])) for each in (old, new))
    return (first & second).total() / total if (total := (first | second).total()) else 1


def id_words(data: bytes) -> set[bytes]:
    return {word for word in _WORD.findall(data[:_LARGEST]) if len(word) >= 8 and _DIGIT.search(word)}


def looks_fresh(old: bytes, new: bytes) -> bool:
    shortest = min(len(old), len(new))
    return (
        old.startswith(b"[redacted:") or shortest >= 8 or (shortest >= 5 and bool(_DIGIT.search(old + new)))
    )


class FreshIds:
    def __init__(self) -> None:
        self._words: dict[bytes, bytes] = {}

    def learn(self, old: bytes, new: bytes) -> None:
        """From two versions of one thing that the page sent."""
        if old == new or len(old) > _LARGEST:
            return
        first, second = _WORD.split(old), _WORD.split(new)
        if len(first) == len(second):
            pairs = list(zip(first[1::2], second[1::2], strict=True))
        else:
            pairs = _aligned(first[:_MOST_ALIGNED], second[:_MOST_ALIGNED])
        for was, now in pairs:
            if was != now and looks_fresh(was, now):
                self._words[was.rstrip(b"*")] = now

    def carry(self, data: bytes, *, keep_length: bool = False) -> bytes:
        """A binary message may hold its own offsets, so it needs `keep_length`."""

        def fresh(found: re.Match[bytes]) -> bytes:
            now = self._words.get(found[0].rstrip(b"*"), found[0])
            return found[0] if keep_length and len(now) != len(found[0]) else now

        return _WORD.sub(fresh, data) if any(word in data for word in self._words) else data


class Counters:
    """Short ids, as of JSON-RPC. They mean something only under their own key, and in one conversation."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[bytes, bytes], bytes] = {}

    def learn(self, old: bytes, new: bytes) -> None:
        for (key, was), (same, now) in zip(_COUNTER.findall(old), _COUNTER.findall(new), strict=False):
            if key == same:
                self._numbers[_bare(key), was] = now
                break  # the first is the message's own; later ones are of the things that it speaks of

    def carry(self, data: bytes) -> bytes:
        def fresh(found: re.Match[bytes]) -> bytes:
            return found[1] + self._numbers.get((_bare(found[1]), found[2]), found[2])

        return _COUNTER.sub(fresh, data, count=1) if self._numbers else data


def _bare(key: bytes) -> bytes:
    return key.split(b'"')[1]


def _aligned(first: list[bytes], second: list[bytes]) -> list[tuple[bytes, bytes]]:
    pairs = []
    for change, a, b, c, d in SequenceMatcher(None, first, second, autojunk=False).get_opcodes():
        is_one_word = change == "replace" and b - a == 1 and _WORD.fullmatch(first[a])
        if is_one_word and (d - c == 1 or first[a].startswith(b"[redacted:")):
            pairs.append((first[a], b"".join(second[c:d])))
    return pairs
