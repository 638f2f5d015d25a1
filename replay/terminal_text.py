"""Recorded text made safe to print."""

import re

# Controls move the cursor or start escapes; the rest reorder or break lines, or cannot be encoded.
_UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def one_line(text: str, limit: int | None = None) -> str:
    """Spell out whatever a terminal would obey, and cut visibly after `limit` characters."""
    if limit is not None and len(text) > limit:
        text = text[:limit] + "…"
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
