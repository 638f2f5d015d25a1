"""The HTML report, with a viewer beside it for each trial that did not pass."""

from pathlib import Path

from replay.errors import InputError
from replay.files.locations import location
from replay.files.writing import write_text
from replay.reports.html import render
from replay.reports.model import Report
from replay.reports.trial_report import TrialReport
from replay.trial.trial import Trial
from replay.viewer.beside import write_beside
from replay.viewer.choosing import most_telling, pairs

_MOST_VIEWERS = 50


def write(report: Report, path: Path) -> None:
    chosen = {str(each.cassette): each for each in most_telling(report)[:_MOST_VIEWERS] if _may_show(each)}
    paths = {name: location(name) for name in chosen}
    against = {
        paths[name]: location(str(passing.cassette))
        for name, passing in pairs(report).items()
        if name in paths and _may_show(passing)
    }
    links = write_beside(path, ((paths[name], trial) for name, trial in chosen.items()), against)
    viewers = {name: links[each] for name, each in paths.items() if each in links}
    compared = {name: link for name, link in viewers.items() if paths[name] in against}
    write_text(path, render(report, viewers, compared))


def _may_show(graded: TrialReport) -> bool:
    """A report that was read back may name a path that now holds another run."""
    try:
        trial = Trial.open(str(graded.cassette))
    except InputError:
        return False
    hides_values = trial.audit is not None and not trial.audit.include_values
    return trial.cassette.started.identity == graded.recording and not hides_values
