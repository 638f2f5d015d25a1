"""Viewer files in a folder beside the page that links to them."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from replay.errors import CassetteError
from replay.files.names import safe_name
from replay.files.writing import write_text
from replay.reports.trial_report import TrialReport
from replay.trial.trial import Trial
from replay.viewer.html import render

_OURS = re.compile(r"\d+-.*\.view\.html")


def write_beside(
    page: Path, trials: Iterable[tuple[Path, TrialReport | None]], against: Mapping[Path, Path]
) -> dict[Path, str]:
    """Gives the link from `page` to each cassette's viewer. A cassette that cannot be read has none.

    A viewer also holds the run that `against` gives its cassette.
    """
    folder = page.with_name(f"{page.stem}-trials")
    back = f"../{quote(os.fsencode(page.name))}"
    written = set()
    links = {}
    for number, (path, graded) in enumerate(trials, 1):
        name = f"{number}-{safe_name(path.stem)}.view.html"
        with suppress(CassetteError):
            other = Trial.open(against[path]) if path in against else None
            write_text(folder / name, render(Trial.open(path), graded, other, back=back))
            written.add(name)
            links[path] = quote(os.fsencode(f"{folder.name}/{name}"))
    # An earlier run's viewers would pass for this one's.
    for stale in folder.glob("*.view.html"):
        if _OURS.fullmatch(stale.name) and stale.name not in written:
            with suppress(OSError):
                stale.unlink()
    return links
