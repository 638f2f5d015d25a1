from pathlib import Path

import click

from cdprecorder.cli.locations import LocalPath
from replay.exports import FORMATS, export
from replay.trial.trial import Trial


@click.command("export")
@click.argument("cassette", type=LocalPath(path_type=Path))
@click.option(
    "-o", "--output", required=True, type=LocalPath(path_type=Path), help=f"Ends in {' or '.join(FORMATS)}."
)
def command(cassette: Path, output: Path) -> None:
    """Write a cassette's requests as HAR, or all its records as JSON Lines.

    \b
    Example:
      cdprecorder export run.cassette -o run.har
    """
    export(Trial.open(cassette), output)
