"""The types of arguments that name a file or a folder, and where a run goes if none is named."""

from datetime import datetime
from pathlib import Path
from typing import Any

import click

from replay.errors import InputError
from replay.files.locations import is_url, location


class _Location(click.ParamType):  # type: ignore[type-arg]  # only click 8.4 and later take a subscript
    name = "path"

    def convert(self, value: str | Path, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        return location(value)


class _LocalPath(click.Path):
    """Refuses a URL, which would otherwise become a folder named `s3:`."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if is_url(str(value)):
            raise InputError(f"{value} is a URL, but a local path is needed here")
        return super().convert(value, param, ctx)


# The code that opens a path says what is wrong with it.
PATH = _LocalPath(path_type=Path, readable=False)
LOCATION = _Location()  # a path, or an fsspec URL
RUNS = Path("runs")


def new_run_folder(prefix: str = "") -> Path:
    """Named by the time, to the millisecond, so that the latest sorts last."""
    return RUNS / f"{prefix}{datetime.now():%Y%m%d-%H%M%S-%f}"[:-3]
