"""What `mutate` found, for a terminal and for files."""

from collections.abc import Callable, Iterator
from pathlib import Path

import click
import msgspec

from replay.cassette.redaction.printing import in_this_environment
from replay.errors import InputError
from replay.mutation import wording
from replay.mutation.result import Mutations
from replay.reports import console, markdown_text
from replay.reports.markdown_text import MOST_ROWS, code
from replay.text.terminal import one_line

_LONGEST = 400


def as_text(found: Mutations, colour: bool = False) -> str:
    return console.as_text(_lines(found), colour)


def _lines(found: Mutations) -> Iterator[str]:
    def heading(label: str, colour: str, case: str, fault: str) -> str:
        return (
            f"{click.style(f'{label.upper():9}', fg=colour, bold=True)}  {one_line(case)}: {one_line(fault)}"
        )

    indent = " " * 11
    for miss in found.missed:
        yield heading("missed", "red", miss.case, miss.fault)
        yield indent + click.style(one_line(f"in {miss.cassette}, {miss.example}"), dim=True)
        yield indent + (one_line(wording.remedy(miss)) if miss.suggestion else wording.NO_REMEDY)
    for label, listed in wording.other_findings(found).items():
        for each in listed:
            yield heading(label, "yellow", each.case, each.fault)
            yield indent + one_line(": ".join(filter(None, [each.example, each.reason])), _LONGEST)
    if found.judges:
        columns = wording.judges(found)
        yield from (
            "",
            *console.table({name: [one_line(each, 60) for each in cells] for name, cells in columns.items()}),
        )
    yield from (f"note: {one_line(note)}" for note in found.notes)
    yield from [""] * bool(found.missed or wording.other_findings(found) or found.judges or found.notes)
    yield wording.summary(found)


def as_json(found: Mutations) -> str:
    printable = in_this_environment().value(msgspec.to_builtins(found))
    return msgspec.json.format(msgspec.json.encode(printable)).decode() + "\n"


def as_markdown(found: Mutations) -> str:
    lines = [
        f"## What {code(found.suite) if found.suite else 'the suite'} would miss",
        "",
        wording.summary(found),
        "",
    ]
    for miss in found.missed[:MOST_ROWS]:
        lines += [f"- ❌ {code(miss.case)} {code(miss.fault)}: {code(miss.example)}", ""]
        # An indented block, which no text can close.
        lines += [
            f"      {one_line(wording.remedy(miss))}" if miss.suggestion else f"  {wording.NO_REMEDY}",
            "",
        ]
    if more := len(found.missed[MOST_ROWS:]):
        lines += [f"… and {more:,} more; the JSON has them all.", ""]
    if rows := [(label, each) for label, listed in wording.other_findings(found).items() for each in listed]:
        columns = {"finding": [label for label, _ in rows]}
        columns |= {
            name: [code(getattr(each, name)) for _, each in rows] for name in ("case", "fault", "reason")
        }
        lines += markdown_text.table(columns)
    if found.judges:
        columns = wording.judges(found)
        lines += markdown_text.table(
            columns | {name: list(map(code, columns[name])) for name in list(columns)[:2]}
        )
    return "\n".join([*lines, *(f"- {code(note)}" for note in found.notes)]).rstrip() + "\n"


def as_html(found: Mutations) -> str:
    from replay.reports.templating import template

    return template("replay.mutation", "mutations.html").render(found=found, wording=wording)


FORMATS: dict[str, Callable[[Mutations], str]] = {
    ".json": as_json,
    ".html": as_html,
    ".md": as_markdown,
    ".txt": as_text,
}


def format_of(path: Path) -> Callable[[Mutations], str]:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: a report's name must end in one of: {', '.join(FORMATS)}")
    return FORMATS[path.suffix.lower()]
