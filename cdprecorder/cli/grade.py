import gc
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click

from cdprecorder.cli import lasting_objects
from cdprecorder.cli.judge_options import judge_options
from cdprecorder.cli.long_help import LongCommand
from cdprecorder.cli.options import cluster_option, jobs_option
from cdprecorder.cli.outputs import refuse_overwriting
from cdprecorder.cli.paths import LOCATION, PATH
from cdprecorder.cli.report_options import Reporting, report_options
from replay.grading.cassettes import grade
from replay.reports.trial_report import TrialReport
from replay.suites.loading import load_suite
from replay.text.terminal import one_line

_FEWEST_FOR_PROGRESS = 50
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


@click.command("grade", cls=LongCommand)
@click.argument("suite", type=PATH)
@click.argument("cassettes", metavar="CASSETTE_OR_DIR...", nargs=-1, required=True, type=LOCATION)
@click.option("--case", metavar="ID", help="Grade every cassette as this case, given by id or name.")
@click.option("--labels", metavar="FILE", type=PATH, help="Compare each check with the verdicts in this CSV.")
@click.option("--blank-labels", metavar="FILE", type=PATH, help="Write a CSV to fill in for --labels.")
@jobs_option("Processes for a large job. [default: all cores]")
@cluster_option
@report_options
@judge_options
def command(
    suite: Path, cassettes: tuple[Path, ...], reporting: Reporting, blank_labels: Path | None, **options: Any
) -> None:
    """Grade cassettes against a suite, offline.

    SUITE is a YAML, JSON or Python suite, or a JSON file of WebMCP Evals, Signett or Effectprint.

    Exits with 0 if all passed, 1 if something failed, 2 on bad input, and 3 if nothing failed but
    something is unknown or an error. With --against, it exits as `check` does.

    \b
    Example:
      cdprecorder grade suite.yaml runs/ -o report.html
    """
    reporting.protect(suite)
    sheets = filter(None, (options["labels"], blank_labels))
    refuse_overwriting(reporting.outputs, dict.fromkeys(sheets, "the file of labels"))
    if blank_labels:
        from replay.labels import blank

        blank.refuse_to_replace(blank_labels)
    # Looking for plugins reads every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    with lasting_objects():
        loaded = load_suite(suite)
    # By default the collector would walk a long cassette's objects again and again as they are read.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    report = grade(loaded, cassettes, grouping=reporting.grouping, progress=_with_progress, **options)
    if blank_labels:
        blank.write_blank_labels(report, blank_labels)
        click.echo(one_line(f"Wrote {blank_labels}: label each row pass or fail, for --labels."), err=True)
    sys.exit(reporting.deliver(report))


def _with_progress(trials: Iterable[TrialReport], total: int) -> Iterator[TrialReport]:
    hidden = total < _FEWEST_FOR_PROGRESS or not sys.stderr.isatty()
    with click.progressbar(
        trials, total, label="Grading", show_pos=True, file=sys.stderr, hidden=hidden
    ) as bar:
        yield from bar
