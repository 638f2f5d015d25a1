import json
from pathlib import Path

import click

from cdprecorder.cli.messages import say
from cdprecorder.cli.paths import LOCATION
from replay.timeline import summary, timeline_lines
from replay.trial.trial import Trial


@click.command("show")
@click.argument("cassette", type=LOCATION)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with nothing cut short.")
@click.option(
    "--all", "unfolded", is_flag=True, help="Also list housekeeping, reads and every console message."
)
def command(cassette: Path, as_json: bool, unfolded: bool) -> None:
    """Print the timeline of a cassette.

    \b
    Example:
      cdprecorder show run.cassette
    """
    trial = Trial.open(cassette)
    say(
        json.dumps(summary(trial), indent=2)
        if as_json
        else "\n".join(timeline_lines(trial, unfolded=unfolded))
    )
