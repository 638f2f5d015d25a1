"""Reading labels from a CSV file, as spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from replay.errors import InputError
from replay.files.reading import read_text
from replay.reports.trial_report import Label
from replay.text.terminal import one_line

_SEPARATORS = ",;\t|"
_MOST_MEGABYTES = 100
_MOST_CHARACTERS = 100
# For each column, the first of its headings that the sheet has.
_HEADINGS = (("cassette", "file"), ("label", "verdict"), ("note", "notes", "comment"))
_WORDS: dict[str, Literal["pass", "fail"] | None] = {
    **dict.fromkeys(("pass", "passed", "yes", "y", "true", "1", "good", "ok"), "pass"),
    **dict.fromkeys(("fail", "failed", "no", "n", "false", "0", "bad"), "fail"),
    **dict.fromkeys(("", "?", "-", "n/a", "unknown", "unsure"), None),
}
_TRAILING = re.compile(r"(?<=\d)[.,]0+$|(?<=\w)\.$")  # as in "1,00" and "Pass."


class Row(NamedTuple):
    file: Path
    number: int  # as a spreadsheet shows it
    cassette: str
    label: Label

    def error(self, problem: str) -> InputError:
        return InputError(one_line(f"{self.file}, row {self.number}: {problem}"))


def read_rows(path: Path) -> list[Row]:
    """Those that have a label."""
    text = read_text(path, "a CSV of labels", _MOST_MEGABYTES)
    records = _records(path, text, _separator(path, text))
    number, header = next(record for record in records if _is_header(record[1]))
    columns = [_column(f"{path}, row {number}", header, headings) for headings in _HEADINGS]
    rows = []
    for number, cells in records:
        cassette, word, note = (cells[at] if at is not None and at < len(cells) else "" for at in columns)
        if cells == header:  # as where two sheets were joined
            continue
        row = Row(path, number, cassette, Label("pass", note))
        if (known := _TRAILING.sub("", unicodedata.normalize("NFKC", word).casefold())) not in _WORDS:
            said = word[:_MOST_CHARACTERS]
            raise row.error(f"{said!r} is not a label; write pass or fail, or leave it empty")
        if verdict := _WORDS[known]:
            if not cassette:
                raise row.error("it has a label, but names no cassette")
            rows.append(row._replace(label=Label(verdict, note)))
    if not rows:
        raise InputError(f"{path} has no labels yet; write pass or fail in its label column")
    return rows


def _separator(path: Path, text: str) -> str:
    """The one that gives a header, which may stand below a title."""
    for separator in _SEPARATORS:
        with suppress(csv.Error):
            if any(
                map(_is_header, csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True))
            ):
                return separator
    raise InputError(f"{path} has no row with the headings cassette and label; --blank-labels writes one")


def _records(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    number = 0
    # Strictly, or a quote that is never closed would swallow the rows below it.
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for number, cells in enumerate(reader, 1):
            yield number, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise InputError(f"{path}, row {number + 1}: a quoted cell is broken ({error})") from None


def _folded(cells: Iterable[str]) -> list[str]:
    return [cell.strip().casefold() for cell in cells]


def _is_header(cells: list[str]) -> bool:
    return all(set(_folded(cells)).intersection(headings) for headings in _HEADINGS[:2])


def _column(where: str, header: list[str], headings: Iterable[str]) -> int | None:
    names = _folded(header)
    if (heading := next((each for each in headings if each in names), None)) is None:
        return None
    if names.count(heading) > 1:
        raise InputError(f"{where}: several columns are headed {heading}; rename all but one")
    return names.index(heading)
