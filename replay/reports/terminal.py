"""The report for a terminal, or as plain text."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import click

from replay.reports import gate_terminal, label_wording, wording
from replay.reports.audited_tools import AuditedTool
from replay.reports.comparisons import comparisons, varying_tags
from replay.reports.console import COLOURS, as_text, part, table, verdict_word
from replay.reports.examples import examples
from replay.reports.labelled import Labelled
from replay.reports.model import Report
from replay.reports.trial_report import TrialReport
from replay.text.terminal import one_line
from replay.text.words import plural
from replay.verdicts import CheckResult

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
    few = len(trials) <= _MOST_TRIALS_IN_FULL
    # A long list in a terminal would push the causes off the screen, so their examples stand for it.
    examples_only = short and not few and report.audit is None
    if report.audit is not None:
        yield from _tool_table(report.audit)
    elif report.failures and trials[1:]:
        yield from _causes(report, examples_only)
    listed = [
        each for each in trials if few or (each.verdict != "pass" and not (examples_only and each.counts))
    ]
    shown = listed[:_MOST_PROBLEMS] if short else listed
    for trial in shown:
        yield from _trial_lines(trial, trial.checks if few else trial.problems)
    if left := len(listed) - len(shown):
        yield from (f"… and {left:,} more that did not pass; -o report.html has them all", "")
    if report.groups or (report.audit is None and (len(report.cases) < len(trials) or not few)):
        yield from _case_table(report, short)
    if report.groups:
        for each in comparisons(report)[:_MOST_ROWS]:
            yield one_line(f"group {each.pair[0]} against {each.pair[1]}: {each.words}")
        yield from _group_table(report)
    elif tags := varying_tags(report):
        yield one_line(
            f"To compare the trials, add: {' or '.join(f'--group-by {shlex.quote(tag)}' for tag in tags)}"
        )
    if report.labels:
        yield from _agreement(report.labels, short)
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


def _causes(report: Report, examples_only: bool) -> Iterator[str]:
    yield from (f"{click.style('Failures by cause', bold=True)}: {wording.causes(report)}", "")
    shown = list(islice(examples(report), _MOST_PROBLEMS if examples_only else None))
    for failure, trial, passing in shown:
        cause = click.style(one_line(failure.cause, _MOST_CHARACTERS), fg=COLOURS[failure.verdict], bold=True)
        yield f"{failure.count:>5,} × {cause}" + f" ({failure.verdict})" * (failure.verdict != "fail")
        facts = wording.spread(failure) | {"example": failure.example.cassette}
        if passing:
            facts["nearest pass"] = passing.cassette or ""
        for name, text in facts.items():
            yield f"        {click.style(f'{name}:', dim=True)} {one_line(text, _MOST_CHARACTERS)}"
            if name == "example" and examples_only:
                yield from (f"        {_check_line(check)}" for check in trial.problems)
        yield ""
    if left := len(report.failures) - len(shown):
        yield from (f"… and {plural(left, 'more cause')}; -o report.html has them all", "")


def _agreement(labels: Labelled, short: bool) -> Iterator[str]:
    yield from (f"{click.style(label_wording.TITLE, bold=True)}: {label_wording.headline(labels)}", "")
    columns = label_wording.figures(labels)
    # The name comes last, since a CI runner would obey one at the start of a line.
    columns["check"] = [one_line(name, _MOST_NAME) for name in label_wording.names(labels)]
    yield from part(list(table(columns)), _MOST_ROWS if short else None)
    differences = []
    for each in labels.differences:
        facts = filter(None, [each.cassette, each.cause, each.note and f"note: {each.note}"])
        mistake = click.style(f"{label_wording.mistake(each):12}", bold=True)
        differences.append("  ".join([mistake, *(one_line(fact, _MOST_CHARACTERS) for fact in facts)]))
    # Another check may have made up for a judge's mistake.
    differences += (
        one_line(f"judge #{each.check + 1} of {each.case} differs on {label_wording.some(each.differs)}")
        for each in labels.checks
        if each.kind == "judge" and each.check is not None and each.differs
    )
    yield from part(differences, _MOST_PROBLEMS if short else None)


def _tool_table(tools: Sequence[AuditedTool]) -> Iterator[str]:
    if tools:
        yield from table(
            {
                "verdict": [verdict_word(tool.verdict) if tool.verdict else "-" for tool in tools],
                "tool": [one_line(tool.name, _MOST_NAME) for tool in tools],
                "claims": [wording.claim(tool) for tool in tools],
                "did": [one_line(", ".join(wording.deeds(tool)), _MOST_CHARACTERS) for tool in tools],
            }
        )
        yield ""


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
