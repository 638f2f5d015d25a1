from pathlib import Path

import click

from cdprecorder.cli.paths import LOCATION, PATH
from replay.exports import FORMATS, export
from replay.trial.trial import Trial


@click.command("export")
@click.argument("cassette", type=LOCATION)
@click.option("-o", "--output", required=True, type=PATH, help=f"Ends in {' or '.join(FORMATS)}.")
def command(cassette: Path, output: Path) -> None:
    """Write a cassette's requests as HAR, or all its records as JSON Lines.

    \b
    Example:
      cdprecorder export run.cassette -o run.har
    """
    export(Trial.open(cassette), output)
