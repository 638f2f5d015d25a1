from pathlib import Path

import click

from cdprecorder.cli.options import force_option, metadata_only_option, secret_option
from cdprecorder.cli.paths import PATH
from replay.cassette.scrub import scrub


@click.command("scrub")
@click.argument("cassette", type=PATH)
@click.option("-o", "--output", required=True, type=PATH, help="The copy to write.")
@secret_option
@metadata_only_option
@force_option
def command(cassette: Path, output: Path, secrets: list[str], metadata_only: bool, force: bool) -> None:
    """Write a copy of a cassette with further values removed.

    \b
    Example:
      EMAIL=ada@example.com cdprecorder scrub run.cassette -o public.cassette --secret EMAIL
    """
    scrub(cassette, output, secrets, metadata_only=metadata_only, force=force)
