"""A sheet of labels to fill in."""

import csv
import io
from pathlib import Path

from replay.errors import InputError
from replay.exports.tables import inert
from replay.files.locations import PathName
from replay.files.writing import write_text
from replay.reports.model import Report


def refuse_to_replace(path: Path) -> None:
    if path.is_file():
        raise InputError(f"{path} exists, and may hold someone's labels; choose another name")


def write_blank_labels(report: Report, path: PathName) -> None:
    """A row for each trial. It leaves out the verdicts, which would sway whoever fills it in."""
    refuse_to_replace(path := Path(path))
    text = io.StringIO()
    trials = (trial for trial in report.trials if trial.counts and trial.case)
    rows = ([inert(trial.cassette), inert(trial.case), "", ""] for trial in trials)
    csv.writer(text).writerows([["cassette", "case", "label", "note"], *rows])
    # Excel takes a file without the mark for one in the local code page.
    write_text(path, text.getvalue().encode("utf-8-sig"), force=False)
