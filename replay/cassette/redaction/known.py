"""The secrets of one cassette: their placeholders, and the search for copies of them."""

import time
from collections.abc import Hashable, Iterable
from functools import cached_property

from ahocorasick_rs import BytesAhoCorasick

from replay.cassette.placeholders import PLACEHOLDER, placeholder
from replay.cassette.redaction.names import Secrecy, is_common, is_reference, looks_random
from replay.cassette.redaction.needles import NamedNeedle, Needle, PrefixNeedle, needles_for

Replacement = tuple[int, int, bytes]
_Sought = tuple[Needle | PrefixNeedle, bytes]

_TYPING_PAUSE_SECONDS = 0.6
_SHORTEST_TYPED_PREFIX = 4


def replace(data: bytes, replacements: Iterable[Replacement]) -> bytes:
    """Where spans overlap, the first and longest gives the text, and all of them are removed."""
    parts, done = [], 0
    for start, end, text in sorted(replacements, key=lambda found: (found[0], -found[1])):
        if start >= done:
            parts += [data[done:start], text]
        done = max(done, end)
    return b"".join([*parts, data[done:]]) if parts else data


class Search:
    """Finds copies of a fixed set of secrets in one pass, however many there are."""

    def __init__(self, sought: Iterable[_Sought], typeable: dict[str, str]) -> None:
        self._typeable = typeable
        self._by_anchor: dict[bytes, list[_Sought]] = {}
        for entry in sought:
            self._by_anchor.setdefault(entry[0].anchor, []).append(entry)
        self._has_named = any(
            isinstance(entry[0], NamedNeedle) for group in self._by_anchor.values() for entry in group
        )
        self._unanchored = self._by_anchor.pop(b"", [])
        self._anchored = list(self._by_anchor.values())

    def __bool__(self) -> bool:
        return bool(self._anchored or self._unanchored)

    @property
    def has_typeable(self) -> bool:
        return bool(self._typeable)

    @cached_property
    def _automaton(self) -> BytesAhoCorasick:
        return BytesAhoCorasick(list(self._by_anchor))

    def find(self, data: bytes) -> list[Replacement]:
        places = [(entry, 0, len(data)) for entry in self._unanchored]
        if self._anchored:
            hits = self._automaton.find_matches_as_indexes(data, overlapping=True)
            places += [(entry, start, end) for index, start, end in hits for entry in self._anchored[index]]
        return [
            (*span, text) for (needle, text), start, end in places for span in needle.around(data, start, end)
        ]

    def scrub(self, data: bytes) -> bytes:
        found = self.find(data)
        return replace(data, found + _placeholders(data)) if found else data

    def scrub_text(self, text: str) -> str:
        data = text.encode()
        clean = self.scrub(data)
        return text if clean is data else clean.decode(errors="ignore")

    def scrub_under(self, name: str, text: str) -> str:
        """For a value under a key, as in the input of a form tool."""
        if not self._has_named:
            return self.scrub_text(text)
        before = f"{name}="
        clean = self.scrub_text(before + text)
        return clean[len(before) :] if clean.startswith(before) else self.scrub_text(text)

    def scrub_typed(self, text: str) -> str:
        """For the value of a field, which may end in a secret that is only partly typed."""
        text = self.scrub_text(text)
        for value, stand_in in self._typeable.items():
            start = text.rfind(value[:_SHORTEST_TYPED_PREFIX])
            if start >= 0 and value.startswith(text[start:]):
                return text[:start] + stand_in
        return text


def _placeholders(data: bytes) -> list[Replacement]:
    """Placeholders stand for themselves, or a secret such as `1` would be found inside them."""
    if b"[redacted" not in data:
        return []
    return [(*found.span(), found[0].encode()) for found in PLACEHOLDER.finditer(data.decode("latin-1"))]


class KnownSecrets:
    """Placeholders are numbered in order of discovery, so they say nothing about the value."""

    def __init__(self, first_number: int = 1) -> None:
        self._first_number = first_number
        self._placeholders: dict[str, str] = {}
        self._sought: dict[str, list[_Sought]] = {}
        self._typeable: dict[str, str] = {}
        self._fresh: list[str] = []
        self._search: Search | None = None
        self._field_values: dict[Hashable, str] = {}
        self._waiting: dict[Hashable, tuple[float, Secrecy]] = {}

    def mask(self, value: str, secrecy: Secrecy) -> str:
        """The placeholder for a value found by its place. Copies elsewhere go too, if they are distinct."""
        if secrecy is Secrecy.IF_RANDOM and not looks_random(value):
            return value
        if secrecy is Secrecy.IN_URL and is_reference(value):
            return self.placeholder(value)
        if not is_common(value) if secrecy is Secrecy.PASSWORD else looks_random(value):
            self.seek(value, typeable=secrecy is Secrecy.PASSWORD)
        return self.placeholder(value)

    def placeholder(self, value: str) -> str:
        if not value or PLACEHOLDER.fullmatch(value):
            return value
        return self._placeholders.setdefault(value, placeholder(self._first_number + len(self._placeholders)))

    def seek(self, value: str, *, typeable: bool) -> None:
        """Remove `value` wherever it occurs."""
        stand_in = self.placeholder(value)
        if value in self._sought or stand_in == value:
            return
        needles = list(needles_for(value, typeable=typeable))
        # In blocks already written, a secret that is part of this one has been replaced.
        partly_removed = self._search.scrub_text(value) if self._search else value
        if partly_removed != value and not PLACEHOLDER.fullmatch(partly_removed):
            needles.append(Needle(partly_removed))
        self._sought[value] = [(needle, stand_in.encode()) for needle in needles]
        if typeable and "://" not in value:
            self._typeable[value] = stand_in
        self._fresh.append(value)

    def mask_field(self, field: Hashable, value: str, secrecy: Secrecy, name: str = "") -> str:
        """Like `mask`, for a value that may be growing key by key. It will be submitted under `name`."""
        if name and value and secrecy is Secrecy.PASSWORD and is_common(value):
            self._seek_under(name, value)
        before = self._field_values.get(field, "")
        if value == before:
            return (
                self.placeholder(value) if secrecy is not Secrecy.IF_RANDOM or looks_random(value) else value
            )
        growing = value.startswith(before)
        if not growing and (waiting := self._waiting.get(field)):
            self.mask(before, waiting[1])
        # The start of a password is often a plain word, which must not be sought.
        wait = _TYPING_PAUSE_SECONDS if growing and len(value) == len(before) + 1 and value.isalpha() else 0
        self._field_values[field] = value
        self._waiting[field] = time.monotonic() + wait, secrecy
        return self.mask_field(field, value, secrecy)

    def _seek_under(self, name: str, value: str) -> None:
        # No value holds this character, so the key cannot be mistaken for a secret's.
        key = f"{name}\0{value}"
        if key not in self._sought:
            self._sought[key] = [(NamedNeedle(name, value), self.placeholder(value).encode())]
            self._fresh.append(key)

    def settle(self, *, last: bool) -> tuple[Search, Search]:
        """End a round of learning. Gives the search for every secret, and one for the new ones."""
        for field, (due, secrecy) in list(self._waiting.items()):
            if last or due <= time.monotonic():
                del self._waiting[field]
                self.mask(self._field_values[field], secrecy)
        fresh, self._fresh = self._fresh, []
        if fresh or self._search is None:
            self._search = self._search_for(list(self._sought))
        return self._search, self._search_for(fresh)

    def _search_for(self, values: list[str]) -> Search:
        typeable = {value: self._typeable[value] for value in values if value in self._typeable}
        return Search((entry for value in values for entry in self._sought[value]), typeable)
