import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec

from cdprecorder.cli.diff_options import noise_option, suite_option
from cdprecorder.cli.messages import say
from cdprecorder.cli.paths import LOCATION
from replay.diff import diff
from replay.diff.terminal import diff_lines

if TYPE_CHECKING:
    from replay.suites.model import Suite


@click.command("diff")
@click.argument("a", type=LOCATION)
@click.argument("b", type=LOCATION)
@noise_option
@suite_option
@click.option("--json", "as_json", is_flag=True, help="Print all of it, and the aligned steps, as JSON.")
def command(a: Path, b: Path, noise: tuple[Path, ...], suite: "Suite | None", as_json: bool) -> None:
    """Say how run B differs from run A. Exits with 1 if it does, else 0.

    \b
    Examples:
      cdprecorder diff good.cassette failed.cassette
      cdprecorder diff good.cassette new.cassette --noise good-runs/
    """
    found = diff(a, b, noise=noise, suite=suite)
    say(
        json.dumps(msgspec.to_builtins(found), indent=2)
        if as_json
        else "\n".join(diff_lines(found, str(a), str(b)))
    )
    sys.exit(1 if found.differences else 0)
