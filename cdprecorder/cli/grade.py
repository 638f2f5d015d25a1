"""`cdprecorder grade`"""

import gc
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from cdprecorder.cli.judge_options import judge_options
from cdprecorder.cli.report_options import PATH, Reporting, report_options
from replay.grading import grade
from replay.judge.settings import Judging
from replay.suites.loading import load_suite

_FEWEST_FOR_PROGRESS = 50


@click.command("grade")
@click.argument("suite", type=PATH)
@click.argument("cassettes", metavar="CASSETTE_OR_DIR...", nargs=-1, required=True, type=PATH)
@click.option("--case", metavar="ID", help="Grade every cassette as this case, given by id or name.")
@report_options
@judge_options
def command(
    suite: Path, cassettes: tuple[Path, ...], case: str | None, reporting: Reporting, judging: Judging
) -> None:
    """Grade cassettes against a suite, offline.

    SUITE is a YAML or JSON suite, or WebMCP Evals' evals.json or simulations.json.

    Exits with 0 if all passed, 1 if something failed, 2 on bad input, and 3 if nothing failed but
    something is unknown or an error. With --against, it exits as `check` does.
    """
    reporting.protect(suite)
    loaded = load_suite(suite)
    gc.freeze()  # what is loaded by now lives until the exit, so no collection need walk it
    report = grade(
        loaded, cassettes, case=case, grouping=reporting.grouping, judging=judging, progress=_with_progress
    )
    reporting.finish(report)


def _with_progress(paths: Sequence[Path]) -> Iterator[Path]:
    hidden = len(paths) < _FEWEST_FOR_PROGRESS or not sys.stderr.isatty()
    with click.progressbar(paths, label="Grading", show_pos=True, file=sys.stderr, hidden=hidden) as bar:
        yield from bar
