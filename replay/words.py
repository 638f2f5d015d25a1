"""Help with the wording of messages: plurals, and what a misspelt name was meant to be."""

import difflib
from collections.abc import Iterable


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def nearest(name: str, valid: Iterable[str], cutoff: float = 0.6) -> str | None:
    folded = {candidate.casefold(): candidate for candidate in valid}
    close = difflib.get_close_matches(name.casefold(), folded, 1, cutoff)
    return folded[close[0]] if close else None


def suggestion(name: str, valid: Iterable[str]) -> str:
    names = list(valid)
    if close := nearest(name, names):
        return f"did you mean {close!r}?"
    return f"expected one of: {', '.join(names[:20])}{', …' if names[20:] else ''}"
