"""The gate's result for a terminal, or as plain text."""

from collections.abc import Iterator

import click

from replay.reports import gate_wording as wording
from replay.reports.console import as_text, part, table, verdict_word
from replay.reports.gate_result import GateResult
from replay.reports.wording import label
from replay.text.terminal import one_line

_MOST_LINES = 40  # of each part
_MOST_CHARACTERS = 600


def render(result: GateResult) -> str:
    return as_text(lines(result, short=False), colour=False)


def render_short(result: GateResult, colour: bool) -> str:
    return as_text(lines(result, short=True), colour)


def headline(result: GateResult) -> str:
    return f"{verdict_word(result.status)}  gate: {wording.headline(result)}"


def lines(result: GateResult, short: bool) -> Iterator[str]:
    most = _MOST_LINES if short else None
    yield from (headline(result), "")
    found = [
        f"{click.style(each.code, fg='red')}  {_text(wording.finding(each))}" for each in result.regressions
    ]
    yield from part(found, most)
    yield from part(
        [f"{click.style('unknown', fg='yellow')}  {_text(doubt)}" for doubt in result.doubts], most
    )
    if cells := wording.moved(result):
        columns: dict[str, list[str]] = {
            "status": [cell.status for cell in cells],
            "case": [one_line(label(cell.case, cell.group), 60) for cell in cells],
        }
        yield from part(list(table(columns | wording.figures(cells))), most)
    changes = [
        f"{change.before} → {change.after}  {_text(f'{change.case}  {change.cassette}  {change.reason}')}"
        for change in result.changed_verdicts
    ]
    yield from part(changes and ["Verdicts that changed on the same recording:", *changes], most)
    yield from part([f"note  {_text(note)}" for note in wording.remarks(result)], most)
    yield from wording.basis(result)


def _text(text: str) -> str:
    return one_line(text, _MOST_CHARACTERS)
