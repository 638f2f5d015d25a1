"""The files that a command writes its results to."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import click

from cdprecorder.cli.options import Decorator
from cdprecorder.cli.paths import PATH
from replay.errors import InputError


def output_option(*names: str, what: str, formats: Iterable[str]) -> Decorator:
    text = f"Also write {what} here, in the format of its extension ({', '.join(formats)}). Repeatable."
    return click.option(*names, metavar="FILE", multiple=True, type=PATH, help=text)


def refuse_overwriting(outputs: Iterable[Path], inputs: Mapping[Path, str]) -> None:
    taken = {path.resolve(): role for path, role in inputs.items()}
    for output in outputs:
        if role := taken.get(output.resolve()):
            raise InputError(f"{output} is {role}; give the report another name")
