"""Finding every copy of any number of secrets, in one pass over the bytes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from replay.cassette.placeholders import PLACEHOLDER
from replay.cassette.redaction.automaton import Automaton, automaton_of
from replay.cassette.redaction.needles import AnyNeedle, NamedNeedle

Replacement = tuple[int, int, bytes]
_SHORTEST_TYPED_PREFIX = 4
# An automaton cannot grow, so small ones are merged. One of this size is built in a small part of a second.
_MOST_ANCHORS = 30_000


@dataclass(frozen=True, eq=False)
class Secret:
    value: str
    needles: list[AnyNeedle]
    typeable: bool  # a person or an agent holds it, so it may be half typed
    in_code: bool  # it cannot be a part of a script by chance


def is_binary(data: bytes) -> bool:
    """Such a format counts its own bytes, so what is removed from it keeps its length."""
    return b"\0" in data[:512]


def replace(data: bytes, replacements: Iterable[Replacement], *, keep_length: bool = False) -> bytes:
    """Where spans overlap, the first and longest gives the text, and all of them are removed."""
    parts, done = [], 0
    for start, end, text in sorted(replacements, key=lambda found: (found[0], -found[1])):
        if start >= done:
            parts += [data[done:start], text.ljust((end - start) * keep_length, b"*")]
        elif keep_length:
            parts.append(b"*" * (end - done))
        done = max(done, end)
    return b"".join([*parts, data[done:]]) if parts else data


class _Tier:
    def __init__(self, by_anchor: dict[bytes, list[tuple[AnyNeedle, Secret]]]) -> None:
        self.by_anchor = by_anchor
        self.entries = list(by_anchor.values())

    @cached_property
    def automaton(self) -> Automaton:
        return automaton_of(list(self.by_anchor))


class Search:
    def __init__(self, placeholder: Callable[[str], str], secrets: Iterable[Secret] = ()) -> None:
        self._placeholder = placeholder
        self._tiers: list[_Tier] = []
        self._unanchored: list[tuple[AnyNeedle, Secret]] = []
        self._typeable: list[str] = []
        self._has_named = self.has_numbers = False
        self.add(secrets)

    def add(self, secrets: Iterable[Secret]) -> None:
        by_anchor: dict[bytes, list[tuple[AnyNeedle, Secret]]] = {}
        for secret in secrets:
            self._typeable += [secret.value] * (secret.typeable and "://" not in secret.value)
            self.has_numbers |= secret.value.isdigit()
            for needle in secret.needles:
                self._has_named |= isinstance(needle, NamedNeedle)
                (by_anchor.setdefault(needle.anchor, []) if needle.anchor else self._unanchored).append(
                    (needle, secret)
                )
            if len(by_anchor) >= _MOST_ANCHORS:
                self._tiers.append(_Tier(by_anchor))
                by_anchor = {}
        while (
            by_anchor
            and self._tiers
            and len(self._tiers[-1].entries) <= min(2 * len(by_anchor), _MOST_ANCHORS // 2)
        ):
            for anchor, entries in self._tiers.pop().by_anchor.items():
                by_anchor.setdefault(anchor, []).extend(entries)
        if by_anchor:
            self._tiers.append(_Tier(by_anchor))

    def __bool__(self) -> bool:
        return bool(self._tiers or self._unanchored)

    def may_find(self, data: bytes) -> bool:
        """Whether packed records could hold a secret as text, even half typed. It reads nothing of their form."""
        return (
            bool(self._unanchored)
            or any(tier.automaton.find_matches_as_indexes(data) for tier in self._tiers)
            or any(value[:_SHORTEST_TYPED_PREFIX].encode() in data for value in self._typeable)
        )

    def find(self, data: bytes, *, code: bool = False) -> list[Replacement]:
        places = [(entry, 0, len(data)) for entry in self._unanchored]
        for tier in self._tiers:
            if hits := tier.automaton.find_matches_as_indexes(data, overlapping=True):
                places += [(entry, start, end) for index, start, end in hits for entry in tier.entries[index]]
        if not places:  # as for nearly every text
            return []
        spans = [
            (span, secret.value)
            for (needle, secret), start, end in places
            if secret.in_code or not code
            for span in needle.around(data, start, end)
        ]
        # Only what is removed takes a number, so overlapped finds are passed over.
        found, done = [], 0
        for (start, end), value in sorted(spans, key=lambda each: (each[0][0], -each[0][1])):
            found.append((start, end, self._placeholder(value).encode() if start >= done else b""))
            done = max(done, end)
        return found

    def scrub(self, data: bytes, *, code: bool = False, keep_length: bool = False) -> bytes:
        found = self.find(data, code=code)
        return replace(data, found + _placeholders(data), keep_length=keep_length) if found else data

    def scrub_text(self, text: str, *, code: bool = False) -> str:
        data = text.encode()
        clean = self.scrub(data, code=code)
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
        for value in self._typeable:
            start = text.rfind(value[:_SHORTEST_TYPED_PREFIX])
            if start >= 0 and value.startswith(text[start:]):
                return text[:start] + self._placeholder(value)
        return text


def _placeholders(data: bytes) -> list[Replacement]:
    """Placeholders stand for themselves, or a secret such as `1` would be found inside them."""
    if b"[redacted" not in data:
        return []
    return [(*found.span(), found[0].encode()) for found in PLACEHOLDER.finditer(data.decode("latin-1"))]
