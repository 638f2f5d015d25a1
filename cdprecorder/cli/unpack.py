from pathlib import Path

import click

from cdprecorder.cli.messages import say
from cdprecorder.cli.options import force_option
from cdprecorder.cli.paths import LOCATION
from replay.packing.unpacking import unpack
from replay.text.terminal import one_line


@click.command("unpack")
@click.argument("paths", metavar="PACK_OR_MEMBER...", nargs=-1, required=True, type=LOCATION)
@click.option(
    "-o", "--output", required=True, type=LOCATION, help="A folder, or NAME.cassette for one member."
)
@force_option
def command(paths: tuple[Path, ...], output: Path, force: bool) -> None:
    """Take cassettes out of a pack, each whole and with its stored rulings.

    \b
    Examples:
      cdprecorder unpack nightly.cassettes -o runs/
      cdprecorder unpack nightly.cassettes/failed.cassette -o failed.cassette
    """
    say("\n".join(one_line(str(path)) for path in unpack(paths, output, force=force)))
