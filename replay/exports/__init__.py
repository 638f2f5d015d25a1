"""A cassette in other tools' formats. Each writer yields text piece by piece, so that bodies are not all held."""

from collections.abc import Callable, Iterator
from pathlib import Path

from replay.errors import InputError
from replay.exports.har import har
from replay.exports.json_lines import json_lines
from replay.trial.trial import Trial

FORMATS: dict[str, Callable[[Trial], Iterator[str]]] = {".har": har, ".jsonl": json_lines}


def export(trial: Trial, path: Path) -> None:
    if not (writer := FORMATS.get(path.suffix.lower())):
        raise InputError(
            f"{path} names no format that a cassette exports to; end it in {' or '.join(FORMATS)}"
        )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(writer(trial))
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
