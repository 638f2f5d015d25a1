"""The index of a folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from replay.errors import InputError
from replay.reports.templating import template
from replay.reports.trial_report import TrialReport
from replay.trial.trial import Trial
from replay.words import plural


class Listed(NamedTuple):
    """A line of the index."""

    name: str
    link: str | None
    report: TrialReport | None = None
    about: str = ""


def listed(path: Path, name: str, link: str, report: TrialReport | None) -> Listed:
    """Reads no more than the cassette's main stream, and keeps none of it."""
    try:
        trial = Trial.open(path)
    except InputError as error:
        return Listed(name, None, report, str(error))
    tags = [f"{key}={value}" for key, value in trial.tags.items()]
    about = [
        trial.case,
        *tags,
        plural(len(trial.agent_calls), "call"),
        f"{trial.duration:.1f} s",
        trial.ending,
    ]
    return Listed(name, link, report, " · ".join(filter(None, about)))


def render_index(title: str, lines: Sequence[Listed]) -> str:
    ordered = sorted(lines, key=lambda line: bool(line.report and line.report.verdict == "pass"))
    return template("replay.viewer", "index.html").render(title=title, lines=ordered)
