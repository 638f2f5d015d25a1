"""The report as one HTML page, which runs no script and fetches nothing."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from replay.cassette.records import Json
from replay.reports import gate_wording, label_wording, wording
from replay.reports.comparisons import comparisons, offers
from replay.reports.examples import examples
from replay.reports.model import Cell, Report
from replay.reports.templating import template
from replay.reports.trial_report import TrialReport
from replay.text.terminal import one_line
from replay.text.words import plural

# Expected and actual values are what makes a page large. Past this, a trial keeps its messages and evidence.
_MOST_IN_FULL = 1_000
_MOST_IN_VIEW_PER_CELL = 3
_MOST_CAUSES = 200
_MOST_CHARACTERS = 4_000
_SHORT_LINE = 60
_json = json.JSONEncoder(ensure_ascii=False, default=str).encode


@dataclass
class _Trouble:
    """The trials of one cell that did not pass."""

    anchor: str
    cell: Cell
    in_view: list[TrialReport]
    folded: list[TrialReport]
    in_brief: list[TrialReport]


def render(
    report: Report, viewers: Mapping[str, str] | None = None, compared: Mapping[str, str] | None = None
) -> str:
    """`viewers` links to each cassette's viewer, and `compared` to an example beside its passing run."""
    troubles = list(_troubles(report))
    matrix: dict[str | None, dict[str | None, Cell]] = {}
    for cell in report.cases:
        matrix.setdefault(cell.case, {})[cell.group] = cell
    return template("replay.reports", "report.html").render(
        shared_parts(report, viewers or {}, compared or {}),
        comparisons=comparisons(report),
        matrix=matrix,
        troubles=troubles,
        anchors={(trouble.cell.case, trouble.cell.group): trouble.anchor for trouble in troubles},
        gate_wording=gate_wording,
        label_wording=label_wording,
    )


def shared_parts(
    report: Report | None, viewers: Mapping[str, str], compared: Mapping[str, str]
) -> dict[str, object]:
    """What the template `parts.html` needs."""
    return {
        "report": report,
        "examples": list(islice(examples(report), _MOST_CAUSES)) if report else [],
        "offers": list(offers(report)) if report and report.audit is None else [],
        "viewers": viewers,
        "compared": compared,
        "wording": wording,
        "plural": plural,
        "value_text": value_text,
    }


def _troubles(report: Report) -> Iterator[_Trouble]:
    cells = [
        (cell, problems)
        for cell, trials in report.cells_with_trials()
        if (problems := [trial for trial in trials if trial.verdict != "pass"])
    ]
    for number, (cell, problems) in enumerate(cells):
        share = max(1, _MOST_IN_FULL // len(cells))
        # Each distinct problem is shown in full before any is shown twice.
        distinct = {tuple(check.message for check in trial.problems): trial for trial in reversed(problems)}
        first = {id(trial) for trial in distinct.values()}
        problems.sort(key=lambda trial: id(trial) not in first)
        shown = min(share, len(distinct), _MOST_IN_VIEW_PER_CELL if report.audit is None else share)
        yield _Trouble(f"case-{number + 1}", cell, problems[:shown], problems[shown:share], problems[share:])


def value_text(value: Json) -> str:
    """JSON, with each item of a long list or object on a line of its own."""
    text = _json(value)
    if text[_SHORT_LINE:] and isinstance(value, list):
        text = "[" + ",\n ".join(map(_json, value)) + "]"
    elif text[_SHORT_LINE:] and isinstance(value, dict):
        text = "{" + ",\n ".join(f"{_json(key)}: {_json(item)}" for key, item in value.items()) + "}"
    cut = "\n… (cut; the JSON report has more)" if text[_MOST_CHARACTERS:] else ""
    return "\n".join(map(one_line, text[:_MOST_CHARACTERS].split("\n"))) + cut
