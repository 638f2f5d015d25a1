"""`cdprecorder grade`"""

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from cdprecorder.cli.judge_options import judge_options
from replay.errors import InputError
from replay.grading import grade
from replay.judge.settings import Judging
from replay.reports import terminal
from replay.reports.files import FORMATS, renderer_for, write_report
from replay.reports.model import Report
from replay.suites.loading import load_suite

_FEWEST_FOR_PROGRESS = 50
_PATH = click.Path(path_type=Path, readable=False)


@click.command("grade")
@click.argument("suite", type=_PATH)
@click.argument("cassettes", metavar="CASSETTE_OR_DIR...", nargs=-1, required=True, type=_PATH)
@click.option("--case", metavar="ID", help="Grade every cassette as this case, given by id or name.")
@click.option(
    "-o",
    "--output",
    "outputs",
    metavar="FILE",
    multiple=True,
    type=_PATH,
    help=f"Also write the report here, in the format of its extension ({', '.join(FORMATS)}). Repeatable.",
)
@judge_options
def command(
    suite: Path, cassettes: tuple[Path, ...], case: str | None, outputs: tuple[Path, ...], judging: Judging
) -> None:
    """Grade cassettes against a suite, offline.

    SUITE is a YAML or JSON suite, or WebMCP Evals' evals.json or simulations.json.

    Exits with 0 if all passed, 1 if something failed, 2 on bad input, and 3 if nothing failed but
    something is unknown or an error.
    """
    for output in outputs:
        renderer_for(output)
        if output.resolve() == suite.resolve():
            raise InputError(f"{output} is the suite; give the report another name")
    report = grade(load_suite(suite), cassettes, case=case, judging=judging, progress=_with_progress)
    try:
        # Files come first: a reader that closes the pipe early must not cost them.
        for output in outputs:
            write_report(report, output)
    finally:
        print_report(report)
    sys.exit(report.exit_code)


def print_report(report: Report) -> None:
    click.echo(terminal.render(report, colour=not os.environ.get("NO_COLOR")), nl=False)


def _with_progress(paths: Sequence[Path]) -> Iterator[Path]:
    hidden = len(paths) < _FEWEST_FOR_PROGRESS or not sys.stderr.isatty()
    with click.progressbar(paths, label="Grading", show_pos=True, file=sys.stderr, hidden=hidden) as bar:
        yield from bar
