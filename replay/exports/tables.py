"""The steps as CSV and as Parquet."""

import csv
import re
from collections.abc import Iterable
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from typing import get_args

from replay.errors import InputError
from replay.exports.steps import StepRow, step_rows
from replay.files.writing import draft_of
from replay.trial.trial import Trial

_FORMULA = re.compile(r"(?!-\d+(?:\.\d+)?\Z)\s*[=+\-@＝＋－＠]|[\t\r\n]")
_LONGEST_CELL = 32_000  # spreadsheets spill a longer one into the next row
_ROWS_IN_A_GROUP = 20_000


def write_csv(trials: Iterable[Trial], path: Path) -> None:
    # Excel takes a file without the mark for one in the local code page.
    with draft_of(path) as draft, draft.open("a", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(StepRow._fields)
        writer.writerows(map(inert, row) for trial in trials for row in step_rows(trial))


def inert(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    return "'" * bool(_FORMULA.match(cell)) + cell[:_LONGEST_CELL] + "…" * (len(cell) > _LONGEST_CELL)


def write_parquet(trials: Iterable[Trial], path: Path) -> None:
    try:
        import pyarrow as pa
        from pyarrow.parquet import ParquetWriter
    except ImportError:
        raise InputError("Parquet needs the parquet extra: pip install 'cdprecorder[parquet]'") from None
    types = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
    types[datetime] = pa.timestamp("us", "UTC")
    schema = pa.schema(
        [(name, types[(*get_args(kind), kind)[0]]) for name, kind in StepRow.__annotations__.items()]
    )
    rows = chain.from_iterable(map(step_rows, trials))
    with draft_of(path) as draft, ParquetWriter(draft, schema, compression="zstd") as writer:
        while group := [row._asdict() for row in islice(rows, _ROWS_IN_A_GROUP)]:
            writer.write_table(pa.Table.from_pylist(group, schema))
