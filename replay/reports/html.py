"""The report as one HTML page, which runs no script and fetches nothing."""

import json
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

import jinja2

from replay.cassette.records import Json
from replay.reports import wording
from replay.reports.model import Cell, Report, TrialReport
from replay.terminal_text import one_line

# Expected and actual values are what makes a page large. Past this, a trial keeps its messages and evidence.
_MOST_IN_FULL = 400
_MOST_IN_FULL_PER_CELL = 5
_MOST_CHARACTERS = 4_000


@dataclass
class _Trouble:
    """The trials of one cell that did not pass."""

    anchor: str
    cell: Cell
    in_full: list[TrialReport]
    in_brief: list[TrialReport]


def render(report: Report) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("replay.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(text=one_line, value=_value, shell=shlex.quote)
    troubles = list(_troubles(report))
    matrix: dict[str | None, dict[str | None, Cell]] = {}
    for cell in report.cases:
        matrix.setdefault(cell.case, {})[cell.group] = cell
    return environment.get_template("report.html").render(
        report=report,
        matrix=matrix,
        troubles=troubles,
        anchors={(trouble.cell.case, trouble.cell.group): trouble.anchor for trouble in troubles},
        wording=wording,
    )


def _troubles(report: Report) -> Iterator[_Trouble]:
    cells = [
        (cell, problems)
        for cell, trials in report.cells_with_trials()
        if (problems := [trial for trial in trials if trial.verdict != "pass"])
    ]
    for number, (cell, problems) in enumerate(cells):
        share = max(1, min(_MOST_IN_FULL_PER_CELL, _MOST_IN_FULL // len(cells)))
        # Each distinct problem is shown in full before any is shown twice.
        distinct = {tuple(check.message for check in trial.problems): trial for trial in reversed(problems)}
        first = {id(trial) for trial in distinct.values()}
        problems.sort(key=lambda trial: id(trial) not in first)
        share = min(share, len(distinct))
        yield _Trouble(f"case-{number + 1}", cell, problems[:share], problems[share:])


def _value(value: Json) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    if len(text) > 60:
        text = json.dumps(value, ensure_ascii=False, default=str, indent=2)
    cut = "\n… (cut; the JSON report has more)" if text[_MOST_CHARACTERS:] else ""
    return "\n".join(map(one_line, text[:_MOST_CHARACTERS].split("\n"))) + cut
