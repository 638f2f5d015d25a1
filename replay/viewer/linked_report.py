"""The HTML report, with a viewer beside it for each trial that did not pass."""

from itertools import chain, islice, zip_longest
from pathlib import Path

from replay.errors import InputError
from replay.locations import location
from replay.output_files import write_text
from replay.reports.html import render
from replay.reports.model import Report
from replay.reports.trial_report import TrialReport
from replay.trial.trial import Trial
from replay.viewer.beside import write_beside

_MOST_VIEWERS = 50


def write(report: Report, path: Path) -> None:
    write_text(path, render(report, _write_viewers(path, report)))


def _write_viewers(page: Path, report: Report) -> dict[str, str]:
    """Gives the link to each, by cassette. Each case gets one before any gets two."""
    turns = zip_longest(*(
        [trial for trial in trials if trial.verdict != "pass" and trial.cassette]
        for _, trials in report.cells_with_trials()
    ))  # fmt: skip
    chosen = {str(trial.cassette): trial for trial in islice(filter(None, chain(*turns)), _MOST_VIEWERS)}
    paths = {name: location(name) for name, trial in chosen.items() if _may_show(name, trial)}
    links = write_beside(page, ((path, chosen[name]) for name, path in paths.items()))
    return {name: links[path] for name, path in paths.items() if path in links}


def _may_show(name: str, graded: TrialReport) -> bool:
    """A report that was read back may name a path that now holds another run."""
    try:
        trial = Trial.open(name)
    except InputError:
        return False
    hides_values = trial.audit is not None and not trial.audit.include_values
    return trial.cassette.started.identity == graded.recording and not hides_values
