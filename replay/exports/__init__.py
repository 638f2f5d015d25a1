"""Cassettes in other tools' formats. Each is opened in its turn, and written piece by piece."""

from collections.abc import Sequence
from pathlib import Path

from replay.errors import InputError
from replay.exports.har import har
from replay.exports.json_lines import json_lines
from replay.exports.tables import write_csv, write_parquet
from replay.files.writing import write_pieces
from replay.trial.trial import Trial

FORMATS = (".har", ".jsonl", ".csv", ".parquet", ".otlp")


def export(cassettes: Sequence[Path], path: Path, *, content: bool = False) -> None:
    """`content` is for spans, which leave it out by convention."""
    trials = map(Trial.open, cassettes)
    match path.suffix.lower():
        case ".har":
            if len(cassettes) > 1:
                raise InputError(f"a HAR holds one run, and {len(cassettes)} cassettes were given")
            write_pieces(path, har(next(trials)))
        case ".jsonl":
            write_pieces(
                path, (line for trial in trials for line in json_lines(trial, named=len(cassettes) > 1))
            )
        case ".csv":
            write_csv(trials, path)
        case ".parquet":
            write_parquet(trials, path)
        case ".otlp":
            from replay.exports.otlp import write_traces

            write_traces(trials, path, content=content)
        case _:
            raise InputError(
                f"{path} names no format that a cassette exports to; end it in {' or '.join(FORMATS)}"
            )
