"""Which trial each row of labels is about."""

import os
import unicodedata
from collections.abc import Iterator, Mapping, Sequence

from replay.files.locations import SUFFIX, is_url
from replay.labels.sheet import Row
from replay.reports.trial_report import TrialReport
from replay.text.words import nearest


def match(rows: Sequence[Row], cassettes: Sequence[str]) -> dict[str, Row]:
    """By cassette. A row gives its path, or as much of the end of its path as tells it from the others."""
    by_path = {_whole(cassette): cassette for cassette in cassettes}
    by_ending: dict[str, list[str]] = {}
    for path, cassette in by_path.items():
        for ending in _endings(path):
            by_ending.setdefault(ending, []).append(cassette)
    matched: dict[str, Row] = {}
    for row in rows:
        # Not every spreadsheet hides the mark that keeps a cell from being a formula.
        names = (row.cassette, row.cassette.removeprefix("'"))
        found = next(filter(None, (_named(name, by_path, by_ending) for name in names)), None)
        if not found:
            close = nearest(_plain(row.cassette), by_ending)
            hint = f"; did you mean {by_ending[close][0]!r}?" if close else ""
            raise row.error(f"{row.cassette!r} is not among the cassettes to grade{hint}")
        if found[1:]:
            raise row.error(f"{row.cassette!r} could be {found[0]} or {found[1]}; give more of its path")
        if (first := matched.setdefault(found[0], row)) is not row:
            raise row.error(f"{found[0]} already has a label, in row {first.number}; keep one")
    return matched


def attach(matched: Mapping[str, Row], trials: Sequence[TrialReport]) -> None:
    """A label is of the recording, so its copies get it too."""
    by_recording: dict[str | None, Row] = {}
    for trial in trials:
        if row := matched.get(trial.cassette or ""):
            first = by_recording.setdefault(trial.recording or trial.cassette, row)
            if first.label.verdict != row.label.verdict:
                raise row.error(f"it is a copy of the recording in row {first.number}, but has another label")
    for trial in trials:
        if row := by_recording.get(trial.recording or trial.cassette):
            trial.label = row.label


def _named(name: str, by_path: Mapping[str, str], by_ending: Mapping[str, list[str]]) -> list[str] | None:
    # A bare name that several folders hold is ambiguous, even if one of them is the current folder,
    # unless it is just how the report names that cassette.
    exact = by_path.get(_whole(name))
    if exact == name:
        return [name]
    return by_ending.get(_plain(name)) or ([exact] if exact else None)


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\\", "/").removesuffix(SUFFIX)


def _whole(name: str) -> str:
    name = name.replace("\\", "/")
    return _plain(name if is_url(name) else os.path.abspath(name))  # noqa: PTH100 - links keep their names


def _endings(path: str) -> Iterator[str]:
    parts = path.split("/")
    return ("/".join(parts[start:]) for start in range(len(parts)))
