"""A cassette in other tools' formats. Each writer yields text piece by piece, so that bodies are not all held."""

from collections.abc import Callable, Iterator
from pathlib import Path

from replay.errors import InputError
from replay.exports.har import har
from replay.exports.json_lines import json_lines
from replay.output_files import write_pieces
from replay.trial.trial import Trial

FORMATS: dict[str, Callable[[Trial], Iterator[str]]] = {".har": har, ".jsonl": json_lines}


def export(trial: Trial, path: Path) -> None:
    if not (writer := FORMATS.get(path.suffix.lower())):
        raise InputError(
            f"{path} names no format that a cassette exports to; end it in {' or '.join(FORMATS)}"
        )
    write_pieces(path, writer(trial))
