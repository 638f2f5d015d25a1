"""Finding one secret in bytes, however it was escaped on the way."""

import base64
import html.entities
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from itertools import starmap, takewhile
from operator import eq
from urllib.parse import quote_plus

from replay.cassette.redaction.looks import is_common, is_mixed, is_noise

_NEVER_ESCAPED = re.compile(r"[A-Za-z0-9_.-]+")
_ONE_TOKEN = re.compile(r"[\w+/.-]+=*")  # and not several values, of which some are ids
_CARD = re.compile(r"\d(?:[ -]?\d){12,18}")
_SHORT_ESCAPES = {"\n": "n", "\r": "r", "\t": "t", "\b": "b", "\f": "f"}
_WIDEST_ESCAPE = 24  # bytes for one character: four, each percent-encoded twice

_LONGEST_ANCHOR, _PART_ANCHOR = 12, 8
_LONG_PART = 40
# A page in one of these sends and receives its bytes as they are.
_OTHER_CHARSETS = (
    "cp1252",
    "cp1250",
    "iso8859-2",
    "cp1251",
    "koi8-r",
    "shift_jis",
    "euc_jp",
    "gbk",
    "big5",
    "euc_kr",
)

Span = tuple[int, int]


class Needle:
    """`anchor` is a part that every spelling holds. It is searched for first, with all the others."""

    def __init__(self, text: str, *, whole_words: bool = False) -> None:
        self._whole_words = whole_words
        self._card = _CARD.fullmatch(text) is not None
        self._text = re.sub(r"\D", "", text) if self._card else text
        longest = self._text[:4] if self._card else max(_NEVER_ESCAPED.findall(text), key=len, default="")
        # Tokens of one kind start alike.
        self.anchor = longest[-_LONGEST_ANCHOR:].encode() if len(longest) >= min(3, len(text)) else b""
        self._literal = text.encode() if longest == text and not (text.isdigit() or whole_words) else None

    def around(self, data: bytes, start: int, end: int) -> Iterator[Span]:
        """The copies whose anchor is at `start` to `end`."""
        if self._literal:
            if data.endswith(self._literal, 0, end):
                yield end - len(self._literal), end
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
        elif self._whole_words:
            pattern = rf"(?:(?<![A-Za-z])|(?<=%[0-9A-F]{{2}})|(?<=\\[nrt])){pattern}(?![A-Za-z])"
        return re.compile(pattern.encode())


class BytesNeedle:
    """One exact spelling."""

    def __init__(self, spelling: bytes) -> None:
        self._spelling, self.anchor = spelling, spelling[-_LONGEST_ANCHOR:]

    def around(self, data: bytes, start: int, end: int) -> Iterator[Span]:
        if data.endswith(self._spelling, 0, end):
            yield end - len(self._spelling), end


class PartNeedle:
    """A long part of a secret: a copy that was cut short, or one caught while it was being typed."""

    def __init__(self, whole: bytes, offset: int, length: int, shortest: int) -> None:
        self._whole, self._offset, self._shortest = whole, offset, shortest
        self.anchor = whole[offset : offset + length]

    def around(self, data: bytes, start: int, end: int) -> Iterator[Span]:
        whole, offset = self._whole, self._offset
        first = start - _shared(whole[:offset][::-1], data[max(start - offset, 0) : start][::-1])
        last = start + _shared(whole[offset:], data[start : start + len(whole)])
        part = data[first:last].decode(errors="ignore")
        if last - first < self._shortest or not (is_mixed(part) or is_noise(part)):
            return
        # Otherwise it is another word that starts alike.
        if last - first >= 2 * _PART_ANCHOR or not data[last : last + 1].isalnum():
            yield first, last


def _shared(a: bytes, b: bytes) -> int:
    return sum(takewhile(bool, starmap(eq, zip(a, b, strict=False))))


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


AnyNeedle = Needle | BytesNeedle | PartNeedle


def needles_for(value: str, *, typeable: bool, whole_words: bool, taken: set[bytes]) -> Iterator[AnyNeedle]:
    """`taken` holds the anchors of parts so far. What many secrets share, as a JWT's header, is sought once."""
    # A secret path leaves its first slash, so that the URL's host still ends there.
    yield Needle(value[1:] if value.startswith("/") and "/" in value[1:] else value, whole_words=whole_words)
    # Accessibility trees and servers trim a field's value, and collapse the spaces in it.
    yield from (
        Needle(tidy) for tidy in {value.strip(), " ".join(value.split())} - {value} if not is_common(tidy)
    )
    if len(value) >= 10:
        yield from (BytesNeedle(core.encode()) for core in _base64_cores(value.encode()))
    if not is_common(value):
        yield from map(BytesNeedle, _other_encodings(value))
    if "://" not in value and not value.startswith("/"):
        for needle in _parts(value, typeable):
            if typeable or needle.anchor not in taken:
                taken.add(needle.anchor)
                yield needle


def _parts(value: str, typeable: bool) -> Iterator[PartNeedle]:
    whole = value.encode()
    shortest = max(_PART_ANCHOR if typeable else 2 * _PART_ANCHOR, min(len(whole) // 2, _LONG_PART))
    is_distinct = (is_noise(value) and _ONE_TOKEN.fullmatch(value)) or (typeable and is_mixed(value))
    if len(whole) > shortest and is_distinct:
        # Every part of that length holds one of these anchors.
        for offset in range(0, len(whole) - _PART_ANCHOR + 1, shortest - _PART_ANCHOR + 1):
            yield PartNeedle(whole, offset, _PART_ANCHOR, shortest)
    if typeable and (typed := next((n for n in range(5, shortest) if is_noise(value[:n].ljust(8, "-"))), 0)):
        yield PartNeedle(whole, 0, typed, typed)


def _other_encodings(value: str) -> set[bytes]:
    """In UTF-16 and older charsets, and as text that was decoded with the wrong one."""
    # Without its last zero, ASCII in UTF-16 is the same in either order of bytes.
    little, big = value.encode("utf-16-le"), value.encode("utf-16-be")
    spellings = {little[:-1]} if value.isascii() else {little, big}
    for charset in () if value.isascii() else _OTHER_CHARSETS:
        with suppress(UnicodeError):
            spellings |= {
                (data := value.encode(charset)),
                quote_plus(data).encode(),
                data.decode(errors="replace").encode(),
            }
    if not value.isascii():
        garbled = [value.encode().decode("latin-1"), _as_windows_1252(value.encode())]
        spellings |= {each for text in garbled for each in (text.encode(), json.dumps(text)[1:-1].encode())}
    return spellings - {value.encode()}


def _as_windows_1252(data: bytes) -> str:
    """As browsers read it, where Python's codec leaves five bytes undefined."""
    return "".join(bytes([byte]).decode("cp1252", errors="ignore") or chr(byte) for byte in data)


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
