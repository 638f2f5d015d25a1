import json
import sys
from pathlib import Path

import click
import msgspec

from cdprecorder.cli.messages import say
from cdprecorder.cli.paths import LOCATION
from replay.diff import diff
from replay.diff.terminal import diff_lines
from replay.trial.trial import Trial


@click.command("diff")
@click.argument("a", type=LOCATION)
@click.argument("b", type=LOCATION)
@click.option(
    "--json", "as_json", is_flag=True, help="Print every difference, and the aligned steps, as JSON."
)
def command(a: Path, b: Path, as_json: bool) -> None:
    """Name the first real difference between two runs. Exits with 0 if they are the same, else 1.

    \b
    Example:
      cdprecorder diff good.cassette failed.cassette
    """
    found = diff(Trial.open(a), Trial.open(b))
    say(
        json.dumps(msgspec.to_builtins(found), indent=2)
        if as_json
        else "\n".join(diff_lines(found, str(a), str(b)))
    )
    sys.exit(0 if found.same else 1)
