"""Viewer files in a folder beside the page that links to them."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, islice, zip_longest
from pathlib import Path
from urllib.parse import quote

from replay.errors import CassetteError
from replay.file_names import safe_name
from replay.reports.files import write_text
from replay.reports.model import Report, TrialReport
from replay.trial.trial import Trial
from replay.viewer.html import render

_OURS = re.compile(r"\d+-.*\.view\.html")
_MOST_FOR_A_REPORT = 50


def write_for_report(page: Path, report: Report) -> dict[str, str]:
    """Viewers for the trials that did not pass, by cassette. Each case gets one before any gets two."""
    turns = zip_longest(*(
        [trial for trial in trials if trial.verdict != "pass" and trial.cassette]
        for _, trials in report.cells_with_trials()
    ))  # fmt: skip
    chosen = {str(trial.cassette): trial for trial in islice(filter(None, chain(*turns)), _MOST_FOR_A_REPORT)}
    # A report that was read back may name a path that now holds another run.
    present = [(Path(name), trial) for name, trial in chosen.items() if _may_show(Path(name), trial)]
    links = write_beside(page, present)
    return {name: links[Path(name)] for name in chosen if Path(name) in links}


def _may_show(path: Path, graded: TrialReport) -> bool:
    try:
        trial = Trial.open(path)
    except CassetteError:
        return False
    hides_values = trial.audit is not None and not trial.audit.include_values
    return trial.cassette.started.identity == graded.recording and not hides_values


def write_beside(page: Path, trials: Iterable[tuple[Path, TrialReport | None]]) -> dict[Path, str]:
    """Gives the link from `page` to each cassette's viewer. A cassette that cannot be read has none."""
    folder = page.with_name(f"{page.stem}-trials")
    # An earlier run's viewers would pass for this one's.
    for stale in folder.glob("*.view.html"):
        if _OURS.fullmatch(stale.name):
            with suppress(OSError):
                stale.unlink()
    links = {}
    for number, (path, graded) in enumerate(trials, 1):
        name = f"{number}-{safe_name(path.stem)}.view.html"
        with suppress(CassetteError):
            write_text(folder / name, render(Trial.open(path), graded))
            links[path] = quote(os.fsencode(f"{folder.name}/{name}"))
    return links
