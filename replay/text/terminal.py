"""Recorded text made safe to print, and to store."""

import json
import os
import re
import unicodedata
from collections.abc import Callable

# Controls move the cursor or start escapes; the rest reorder or break lines, or cannot be encoded.
_UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_BEYOND_ASCII = re.compile("[^\x00-\x7f]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def wants_colour() -> bool:
    return not os.environ.get("NO_COLOR")


def well_formed(text: str) -> str:
    """Half an emoji cannot be written as UTF-8, in a cassette or in any report."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def one_line(text: str, limit: int | None = None) -> str:
    """Spell out whatever a terminal would obey, and cut visibly after `limit` characters."""
    if limit is not None and len(text) > limit:
        text = text[:limit] + "…"
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def told_apart(first: object, second: object, limit: int = 160) -> tuple[str, str]:
    """Two values as JSON, cut and spelt out so that they look alike only if they are."""
    a, b = (json.dumps(value, ensure_ascii=False, default=repr) for value in (first, second))
    if _as_seen(a) == _as_seen(b):
        a, b = (json.dumps(value, default=repr) for value in (first, second))
    shared = len(os.path.commonprefix([a, b]))  # noqa: RUF071 (these are not paths)
    if a != b and shared > limit * 3 // 4 and max(len(a), len(b)) > limit:
        a, b = ("…" + text[shared - limit // 4 :] for text in (a, b))
        shared = limit // 4 + 1
    # Letters of different scripts can look the same, and an invisible one can hide among other differences.
    points = [f"U+{ord(text[shared]):04X}" if text[shared:] else "" for text in (a, b)]
    is_subtle = (
        a != b and a[shared + 1 :] == b[shared + 1 :] and not (a[shared:][:1] + b[shared:][:1]).isascii()
    )
    notes = [f" (with {point})" if is_subtle and point else "" for point in points]
    return one_line(_visible(a), limit) + notes[0], one_line(_visible(b), limit) + notes[1]


def _each_invisible(text: str, change: Callable[[str], str]) -> str:
    return _BEYOND_ASCII.sub(
        lambda found: change(found[0]) if unicodedata.category(found[0]) in ("Cf", "Zs") else found[0], text
    )


def _visible(text: str) -> str:
    return _each_invisible(text, lambda each: ascii(each)[1:-1])


def _as_seen(text: str) -> str:
    return _each_invisible(unicodedata.normalize("NFKC", text), lambda _: "")
