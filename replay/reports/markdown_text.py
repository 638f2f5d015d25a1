"""Markdown in which recorded text stays text."""

import re
from collections.abc import Iterator, Mapping, Sequence

from replay.text.terminal import one_line
from replay.verdicts import Verdict

MARKS: dict[Verdict, str] = {
    "pass": "✅ pass",
    "fail": "❌ fail",
    "unknown": "❓ unknown",
    "error": "⚠️ error",
}
MOST_ROWS = 200  # GitHub drops a step summary over 1 MiB
_MOST_CHARACTERS = 400


def code(text: str) -> str:
    """A code span: unlike escaping, it also stops bare links, mentions and emoji."""
    text = one_line(text, _MOST_CHARACTERS)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text or not text else f"`{text}`"


def table(columns: Mapping[str, Sequence[str]]) -> Iterator[str]:
    rows = list(zip(*columns.values(), strict=True))
    for row in (list(columns), ["---"] * len(columns), *rows[:MOST_ROWS]):
        yield "| " + " | ".join(value.replace("|", "\\|") for value in row) + " |"
    yield ""
    if rows[MOST_ROWS:]:
        yield from (f"… and {len(rows) - MOST_ROWS:,} more; the JSON has them all.", "")
