"""Help with the wording of messages: plurals, and what a misspelt name was meant to be."""

import difflib
import re
from collections.abc import Iterable


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def natural_order(name: str) -> tuple[list[str | tuple[int, str]], str]:
    """A key that puts run-2 before run-10."""
    parts = re.split("0*([0-9]+)", name.casefold())
    return [(len(part), part) if at % 2 else part for at, part in enumerate(parts)], name


def nearest(name: str, valid: Iterable[str], cutoff: float = 0.6) -> str | None:
    folded = {candidate.casefold(): candidate for candidate in valid}
    close = difflib.get_close_matches(name.casefold(), folded, 1, cutoff)
    return folded[close[0]] if close else None


def suggestion(name: str, valid: Iterable[str]) -> str:
    names = list(valid)
    if close := nearest(name, names):
        return f"did you mean {close!r}?"
    return f"expected one of: {', '.join(names[:20])}{', …' if names[20:] else ''}"
