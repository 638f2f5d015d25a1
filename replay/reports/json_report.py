"""The report as JSON."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from replay.files.writing import write_pieces
from replay.reports.model import Report

_TRIALS = b'\n  "trials": ['


def render(report: Report) -> bytes:
    return as_json(report)


def write(report: Report, path: Path) -> None:
    write_pieces(path, _in_pieces(report))


def _in_pieces(report: Report) -> Iterator[bytes]:
    """What `render` gives, one trial at a time. As a whole it would take many times the report's memory."""
    head, tail = render(msgspec.structs.replace(report, trials=[])).split(_TRIALS)
    yield head + _TRIALS
    for position, trial in enumerate(report.trials):
        yield (b"," if position else b"") + (b"\n" + as_json(trial).rstrip()).replace(b"\n", b"\n    ")
    yield b"\n  " + tail if report.trials else tail


def as_json(value: object) -> bytes:
    """Bytes, since a large report would take several times the memory as text."""
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"
