"""Finding one secret in bytes, however it was escaped on the way."""

import base64
import html.entities
import re
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import starmap, takewhile
from operator import eq

from replay.cassette.redaction.names import is_common

_NEVER_ESCAPED = re.compile(r"[A-Za-z0-9_.-]+")
_CARD = re.compile(r"\d(?:[ -]?\d){12,18}")
_SHORT_ESCAPES = {"\n": "n", "\r": "r", "\t": "t", "\b": "b", "\f": "f"}
_WIDEST_ESCAPE = 24  # bytes for one character: four, each percent-encoded twice

Span = tuple[int, int]


class Needle:
    """`anchor` is a part that every spelling holds. It is searched for first, with all the others."""

    def __init__(self, text: str) -> None:
        self._card = _CARD.fullmatch(text) is not None
        self._text = re.sub(r"\D", "", text) if self._card else text
        longest = self._text[:4] if self._card else max(_NEVER_ESCAPED.findall(text), key=len, default="")
        self.anchor = longest.encode() if len(longest) >= min(3, len(text)) else b""
        self._literal = longest == text and not text.isdigit()

    def around(self, data: bytes, start: int, end: int) -> Iterator[Span]:
        """The copies whose anchor is at `start` to `end`."""
        if self._literal:
            yield start, end
            return
        reach = len(self._text) * _WIDEST_ESCAPE
        for found in self._pattern.finditer(data, max(0, start - reach), end + reach):
            yield found.span()

    @cached_property
    def _pattern(self) -> re.Pattern[bytes]:
        between = "(?:[ +-]|%20)?" if self._card else ""
        pattern = between.join(map(_spellings, self._text))
        if self._text.isdigit():
            pattern = rf"(?:(?<!\d)|(?<=%[0-9A-F]{{2}})){pattern}(?!\d)"
        return re.compile(pattern.encode())


class PrefixNeedle:
    """Most of a secret: a copy that was cut short, or one caught while it was being typed."""

    def __init__(self, text: str, shortest: int) -> None:
        self._whole = text.encode()
        self.anchor = text[:shortest].encode()

    def around(self, data: bytes, start: int, end: int) -> Iterator[Span]:
        pairs = zip(self._whole, data[start : start + len(self._whole)], strict=False)
        end = start + sum(takewhile(bool, starmap(eq, pairs)))
        if not data[end : end + 1].isalnum():  # otherwise it is another word that starts alike
            yield start, end


class NamedNeedle(Needle):
    """A secret too short to seek everywhere, where it follows the name of the field that it was typed into."""

    def __init__(self, name: str, text: str) -> None:
        super().__init__(text)
        self._reach = len(name) * _WIDEST_ESCAPE + 16
        joint = r"""(?:=|\\*["']\s*:\s*\\*["']?|"\r\n\r\n)"""
        self._before = re.compile(rf"(?<!\w){''.join(map(_spellings, name))}{joint}\Z".encode())

    def around(self, data: bytes, start: int, end: int) -> Iterator[Span]:
        for first, last in super().around(data, start, end):
            if (
                self._before.search(data, max(0, first - self._reach), first)
                and not data[last : last + 1].isalnum()
            ):
                yield first, last


def needles_for(value: str, *, typeable: bool) -> Iterator[Needle | PrefixNeedle]:
    yield Needle(value)
    # Accessibility trees and servers trim a field's value, and collapse the spaces in it.
    yield from (
        Needle(tidy) for tidy in {value.strip(), " ".join(value.split())} - {value} if not is_common(tidy)
    )
    if len(value) >= 10:
        yield from map(Needle, _base64_cores(value.encode()))
    shortest = max(8, len(value) // 2)
    if typeable and len(value) > shortest and not value[:shortest].isalpha() and "://" not in value:
        yield PrefixNeedle(value, shortest)


def _base64_cores(data: bytes) -> set[str]:
    """The characters that depend on `data` alone, at each of the three offsets it can have."""
    cores = set()
    for offset, mixed in enumerate((0, 2, 3)):
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            cores.add(encode(bytes(offset) + data)[mixed : (offset + len(data)) * 4 // 3].decode())
    return cores


@cache
def _spellings(character: str) -> str:
    if _NEVER_ESCAPED.match(character):
        return re.escape(character)
    code = ord(character)
    units = character.encode("utf-16-be").hex(" ", 2).split()
    escapes = [
        "".join(f"%(?:25)?{byte:02x}" for byte in character.encode()),
        "".join(rf"(?:\\|%5c)+u{unit}" for unit in units),
        rf"\\+x{code:02x}",
        f"&#0*{code};",
        f"&#x0*{code:x};",
        # As a form sends it from a page that is not in UTF-8.
        *(f"%{byte:02x}" for byte in character.encode("cp1252", errors="ignore")),
        f"%26%23{code}%3b",
    ]
    if name := "apos" if character == "'" else html.entities.codepoint2name.get(code):
        escapes.append(f"&(?:amp;)?{name};")
    if character in _SHORT_ESCAPES:
        escapes.append(rf"(?:\\|%5c)+{_SHORT_ESCAPES[character]}")
    if character == " ":
        escapes += [r"\+", "%2b"]
    backslashes = r"(?:\\|%5[cC]){0,7}" if character in "\"'/\\" else ""
    return f"(?:{backslashes}(?:(?i:{'|'.join(escapes)})|{re.escape(character)}))"
