"""The report for a terminal, or as plain text."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import click

from replay.reports import gate_terminal, wording
from replay.reports.console import COLOURS, as_text, table, verdict_word
from replay.reports.model import Report
from replay.reports.trial_report import TrialReport
from replay.terminal_text import one_line
from replay.verdicts import CheckResult
from replay.words import plural

_MOST_TRIALS_IN_FULL = 10  # beyond this, what passed is only counted
_MOST_PROBLEMS = 20
_MOST_ROWS = 40
_MOST_CHARACTERS = 600
_MOST_NAME = 60
_NOT_RUN = click.style(wording.NOT_RUN.upper(), fg=COLOURS["unknown"], bold=True)


def render(report: Report) -> str:
    """Plain text, with every trial that did not pass."""
    return as_text(_lines(report, short=False), colour=False)


def render_short(report: Report, colour: bool) -> str:
    return as_text(_lines(report, short=True), colour)


def _lines(report: Report, short: bool) -> Iterator[str]:
    if report.gate:
        yield from (*gate_terminal.lines(report.gate, short), "")
    trials = report.originals
    if len(trials) <= _MOST_TRIALS_IN_FULL:
        for trial in trials:
            yield from _trial_lines(trial, trial.checks)
    else:
        problems = [trial for trial in trials if trial.verdict != "pass"]
        shown = _varied(problems)[:_MOST_PROBLEMS] if short else problems
        for trial in shown:
            yield from _trial_lines(trial, trial.problems)
        if left := len(problems) - len(shown):
            yield from (f"… and {left:,} more that did not pass; -o report.html has them all", "")
    if report.groups or len(report.cases) < len(trials) or trials[_MOST_TRIALS_IN_FULL:]:
        yield from _case_table(report, short)
    if report.groups:
        yield from _group_table(report)
    counts = (
        click.style(f"{count} {verdict}", fg=COLOURS[verdict] if count else None)
        for verdict, count in report.summary.items()
    )
    yield "; ".join(
        [f"{plural(report.stats.trials, 'trial')}: {', '.join(counts)}", *wording.left_out(report)]
    )
    if report.gate:  # again, since the end is what a log shows
        yield gate_terminal.headline(report.gate)
    elif report.pass_rule != "all":
        yield f"{verdict_word(report.verdict)}  by the pass rule {report.pass_rule}"


def _varied(trials: Sequence[TrialReport]) -> list[TrialReport]:
    """One of each kind of problem first, so that a common one does not crowd out the rest."""
    seen: Counter[tuple[str | None, ...]] = Counter()
    ranks = []
    for trial in trials:
        kind = (trial.case, trial.verdict, *(check.kind for check in trial.problems))
        ranks.append(seen[kind])
        seen[kind] += 1
    return [trial for _, trial in sorted(zip(ranks, trials, strict=True), key=lambda pair: pair[0])]


def _trial_lines(trial: TrialReport, checks: Iterable[CheckResult]) -> Iterator[str]:
    parts = [verdict_word(trial.verdict) if trial.cassette else _NOT_RUN]
    if trial.case:
        parts.append(one_line(trial.case, _MOST_CHARACTERS))
    if trial.cassette:
        parts.append(click.style(one_line(trial.cassette), dim=True))
    yield "  ".join(parts)
    yield from map(_check_line, checks)
    yield ""


def _check_line(check: CheckResult) -> str:
    verdict = click.style(f"{check.verdict:7}", fg=COLOURS[check.verdict])
    line = f"  {verdict}  {check.kind}: {one_line(check.message, _MOST_CHARACTERS)}"
    if not check.evidence:
        return line
    return f"{line}  {click.style(f'[{one_line(wording.evidence(check))}]', dim=True)}"


def _case_table(report: Report, short: bool) -> Iterator[str]:
    cells = report.cases
    if short and len(cells) > _MOST_ROWS:
        cells = sorted(cells, key=lambda cell: cell.verdict == "pass")[:_MOST_ROWS]
    columns = {
        "verdict": [verdict_word(cell.verdict) + (" (close)" if cell.warning else "") for cell in cells],
        "case": [one_line(wording.label(cell.case, cell.group), _MOST_NAME) for cell in cells],
    }
    yield from table(columns | wording.figures(cells))
    if left := len(report.cases) - len(cells):
        yield f"… and {plural(left, 'more row')}"
    for cell in cells:
        if cell.stats.critics:
            scores = (f"{name} {wording.score(score)}" for name, score in cell.stats.critics.items())
            yield one_line(f"critics of {wording.label(cell.case, cell.group)}: {', '.join(scores)}")
    yield ""


def _group_table(report: Report) -> Iterator[str]:
    columns = {
        "": ["baseline" if group.name == report.baseline else "group" for group in report.groups],
        "name": [one_line(group.name, _MOST_NAME) for group in report.groups],
    }
    yield from table(columns | wording.figures(report.groups))
    yield ""
