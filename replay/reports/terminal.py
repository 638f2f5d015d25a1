"""The report for a terminal, or as plain text."""

from collections.abc import Iterator

import click

from replay.checks.verdicts import CheckResult, Verdict
from replay.reports.model import Report, TrialReport
from replay.terminal_text import one_line

_COLOURS: dict[Verdict, str] = {"pass": "green", "fail": "red", "unknown": "yellow", "error": "magenta"}
_MOST_TRIALS_IN_FULL = 10  # beyond this, checks that passed are left out
_MOST_EVIDENCE = 4
_MOST_CHARACTERS = 600


def render(report: Report, colour: bool = False) -> str:
    text = "\n".join(_lines(report)) + "\n"
    return text if colour else click.unstyle(text)


def _lines(report: Report) -> Iterator[str]:
    in_full = len(report.trials) <= _MOST_TRIALS_IN_FULL
    for trial in report.trials:
        yield _heading(trial)
        checks = [check for check in trial.checks if in_full or check.verdict != "pass"]
        yield from map(_check_line, checks)
        if checks or trial is report.trials[-1]:
            yield ""
    counts = (
        click.style(f"{count} {verdict}", fg=_COLOURS[verdict] if count else None)
        for verdict, count in report.summary.items()
    )
    yield f"{len(report.trials)} trial{'' if len(report.trials) == 1 else 's'}: {', '.join(counts)}"


def _heading(trial: TrialReport) -> str:
    parts = [click.style(f"{trial.verdict.upper():7}", fg=_COLOURS[trial.verdict], bold=True)]
    if trial.case:
        parts.append(one_line(trial.case, _MOST_CHARACTERS))
    if trial.cassette:
        parts.append(click.style(one_line(trial.cassette), dim=True))
    return "  ".join(parts)


def _check_line(check: CheckResult) -> str:
    verdict = click.style(f"{check.verdict:7}", fg=_COLOURS[check.verdict])
    line = f"  {verdict}  {check.kind}: {one_line(check.message, _MOST_CHARACTERS)}"
    if not check.evidence:
        return line
    ids = " ".join(check.evidence[:_MOST_EVIDENCE]) + (" …" if check.evidence[_MOST_EVIDENCE:] else "")
    return f"{line}  {click.style(f'[{one_line(ids)}]', dim=True)}"
