"""Arguments and options for work that may lie beyond this machine."""

from pathlib import Path

import click

from replay.locations import location


class _Location(click.ParamType[Path]):
    name = "path"

    def convert(self, value: str | Path, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        return location(value)


LOCATION = _Location()  # a path, or an fsspec URL
cluster_option = click.option("--cluster", metavar="ADDRESS", help="Send the work to this Dask scheduler.")
