import json
from pathlib import Path

import click

from cdprecorder.cli.messages import say
from cdprecorder.cli.paths import LOCATION
from replay.cassette.records import Json
from replay.timeline import summary, timeline_lines
from replay.timeline.item import find_item, item_details
from replay.timeline.outline import outline
from replay.trial.trial import Trial


@click.command("show")
@click.argument("cassette", type=LOCATION)
@click.argument("identity", metavar="[ID]", required=False)
@click.option("--page", is_flag=True, help="Print the page's text after that step, or at the end.")
@click.option("--select", "selector", metavar="CSS", help="Print the elements that match there.")
@click.option("--before", is_flag=True, help="Take the page as the step found it.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with nothing cut short.")
@click.option("--all", "whole", is_flag=True, help="Also list housekeeping, reads and all that is long.")
def command(
    cassette: Path,
    identity: str | None,
    page: bool,
    selector: str | None,
    before: bool,
    as_json: bool,
    whole: bool,
) -> None:
    """Print the timeline of a cassette, or one step, request, message or page of it.

    \b
    Examples:
      cdprecorder show run.cassette
      cdprecorder show run.cassette request:12
      cdprecorder show run.cassette action:3 --select '#cart li'
    """
    trial = Trial.open(cassette)
    item = None if identity is None else find_item(trial, identity)
    details: dict[str, Json]
    if page or before or selector is not None or (item and item.id.startswith("dom:")):
        from replay.timeline.page_view import page_details  # the selectors are slow to import

        details = page_details(trial, item, selector, before=before)
    elif item:
        details = item_details(trial, item)
    elif as_json:
        details = summary(trial)
    else:
        say("\n".join(timeline_lines(trial, unfolded=whole)))
        return
    say(json.dumps(details, indent=2) if as_json else "\n".join(outline(details, whole=whole)))
