"""Recorded text made safe to print, and to store."""

import os
import re

# Controls move the cursor or start escapes; the rest reorder or break lines, or cannot be encoded.
_UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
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
