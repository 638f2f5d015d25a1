"""A diff as lines of text."""

from collections.abc import Iterator

from replay.diff.comparison import Diff, Difference
from replay.terminal_text import one_line

_MOST_LISTED = 20


def _line(difference: Difference) -> str:
    where = ", ".join(
        f"{name} {evidence}"
        for name, evidence in zip("AB", (difference.a, difference.b), strict=True)
        if evidence
    )
    return f"  {difference.kind:<12} {one_line(difference.message, 400)}{f'  [{where}]' if where else ''}"


def diff_lines(found: Diff, a: str, b: str) -> Iterator[str]:
    yield f"A: {one_line(a)}"
    yield f"B: {one_line(b)}"
    if found.same:
        yield f"The runs are the same: {len(found.steps)} steps, with the same results and effects."
        return
    first, *rest = found.differences
    # A gap may be the cause of all the rest, so it is never left off the list.
    later = sorted(rest, key=lambda each: each.kind != "gap")
    yield f"\nFirst difference{f', after {first.step} equal steps' if first.step > 0 else ''}:"
    yield _line(first)
    if later:
        yield "\nLater, and perhaps because of it:"
        yield from map(_line, later[:_MOST_LISTED])
    if len(later) > _MOST_LISTED:
        yield f"  and {len(later) - _MOST_LISTED} more; --json lists them all"
