from pathlib import Path

import click

from cdprecorder.cli.paths import LOCATION, PATH
from replay.errors import InputError
from replay.exports import FORMATS, export
from replay.files.locations import require_cassettes
from replay.trial.trial import Trial


@click.command("export")
@click.argument("paths", metavar="CASSETTE_OR_DIR...", nargs=-1, required=True, type=LOCATION)
@click.option("-o", "--output", type=PATH, help=f"Ends in {' or '.join(FORMATS)}.")
@click.option("--otlp", metavar="URL", help="Send OpenTelemetry spans to this OTLP/HTTP receiver.")
@click.option("--content", is_flag=True, help="Put what was typed, passed and said into the spans.")
def command(paths: tuple[Path, ...], output: Path | None, otlp: str | None, content: bool) -> None:
    """Write cassettes as HAR, JSON Lines, a table of steps, or OpenTelemetry spans.

    \b
    Examples:
      cdprecorder export run.cassette -o run.har
      cdprecorder export runs/ -o steps.csv
    """
    if not output and otlp is None:
        raise InputError("name a file with -o, or a receiver with --otlp")
    cassettes = require_cassettes(paths)
    if output:
        export(cassettes, output, content=content)
    if otlp is not None:
        from replay.exports.otlp import send_traces

        send_traces(map(Trial.open, cassettes), otlp, content=content)
