"""Lines and tables for a terminal or a CI log."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

import click

from replay.verdicts import Verdict

COLOURS: dict[Verdict, str] = {"pass": "green", "fail": "red", "unknown": "yellow", "error": "magenta"}
# CI runners obey these anywhere in a line. They obey `::` only at its start, where we put no recorded text.
_LOG_COMMAND = re.compile(r"(##(?:vso|teamcity)?)\[", re.IGNORECASE)


def as_text(lines: Iterable[str], colour: bool) -> str:
    text = _LOG_COMMAND.sub(r"\1\\[", "\n".join(lines)) + "\n"
    return text if colour else click.unstyle(text)


def verdict_word(verdict: Verdict) -> str:
    return click.style(f"{verdict.upper():7}", fg=COLOURS[verdict], bold=True)


def table(columns: Mapping[str, Sequence[str]]) -> Iterator[str]:
    padded = []
    for heading, values in columns.items():
        texts = [click.style(heading, dim=True), *values]
        widths = [len(click.unstyle(text)) for text in texts]
        widest = max(widths)
        padded.append([text + " " * (widest - width) for text, width in zip(texts, widths, strict=True)])
    return ("  ".join(row).rstrip() for row in zip(*padded, strict=True))


def part(lines: Sequence[str], most: int | None) -> Iterator[str]:
    """At most so many lines, and an empty one."""
    yield from lines[:most]
    if most and lines[most:]:
        yield f"… and {len(lines) - most:,} more"
    if lines:
        yield ""
