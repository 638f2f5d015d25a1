"""Arguments and options for work that may lie beyond this machine."""

from pathlib import Path
from typing import Any

import click

from replay.errors import InputError
from replay.locations import is_url, location


class _Location(click.ParamType[Path]):
    name = "path"

    def convert(self, value: str | Path, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        return location(value)


class LocalPath(click.Path):
    """Refuses a URL, which would otherwise become a folder named `s3:`."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if is_url(str(value)):
            raise InputError(f"{value} is a URL, but a local path is needed here")
        return super().convert(value, param, ctx)


def _not_blank(_context: click.Context, _option: click.Parameter, address: str | None) -> str | None:
    if address is not None and not address.strip():  # as from an unset variable
        raise InputError("--cluster needs an address")
    return address


LOCATION = _Location()  # a path, or an fsspec URL
cluster_option = click.option(
    "--cluster", metavar="ADDRESS", callback=_not_blank, help="Send the work to this Dask scheduler."
)
