import sys
from pathlib import Path

import click

from cdprecorder.cli.judge_options import judge_options
from cdprecorder.cli.messages import say, tell
from cdprecorder.cli.options import force_option
from cdprecorder.cli.outputs import refuse_overwriting
from cdprecorder.cli.paths import LOCATION, PATH
from replay.files.writing import refuse_to_overwrite, write_text
from replay.judge.settings import Judging
from replay.mutation.formats import FORMATS, as_json, as_text, format_of
from replay.mutation.mutating import mutate
from replay.mutation.stronger_suite import stronger_suite
from replay.suites.loading import load_suite
from replay.text.terminal import wants_colour
from replay.text.words import plural

_NEVER_A_SUITE = (".html", ".md", ".txt")


@click.command("mutate")
@click.argument("suite", type=PATH)
@click.argument("cassettes", metavar="CASSETTE_OR_DIR...", nargs=-1, required=True, type=LOCATION)
@click.option("-o", "--output", "outputs", metavar="SUITE", type=PATH, multiple=True,
              help="Write the suite with the checks that catch its misses, as .yaml or .json.")  # fmt: skip
@click.option("--report", "reports", metavar="FILE", type=PATH, multiple=True,
              help=f"Write the result, as {', '.join(FORMATS)}. Repeatable.")  # fmt: skip
@click.option("--json", "in_json", is_flag=True, help="Print the result as JSON.")
@click.option("--case", metavar="ID", help="Take every cassette as a run of this case.")
@click.option("--all", "everywhere", is_flag=True, help="Try every value and write, however long the run.")
@force_option
@judge_options
def command(
    suite: Path,
    cassettes: tuple[Path, ...],
    outputs: tuple[Path, ...],
    reports: tuple[Path, ...],
    in_json: bool,
    case: str | None,
    everywhere: bool,
    force: bool,
    judging: Judging,
) -> None:
    """Alter good runs, and list the faults that a suite would miss.

    Each passing trial is given the faults of real agents and sites, in memory, and graded again. Each miss
    comes with a check that catches it. With --judge-model, it also measures the judges.

    Exits with 0 if nothing is missed, 1 on a miss, 2 on bad input, and 3 if a case had no run or a judge
    gave no verdict.

    \b
    Example:
      cdprecorder mutate suite.yaml good-runs/ -o stronger.yaml
    """
    reports += tuple(path for path in outputs if path.suffix.lower() in _NEVER_A_SUITE)
    suites = [path for path in outputs if path not in reports]
    renderers = {path: format_of(path) for path in reports}
    refuse_overwriting(reports, dict.fromkeys([suite, *suites], "the suite"))
    loaded = load_suite(suite)
    for path in suites:  # before a judge is paid
        stronger_suite(loaded, [], path)
        if not force:
            refuse_to_overwrite(path)
    found = mutate(loaded, cassettes, case=case, judging=judging, everywhere=everywhere)
    try:
        for path, render in renderers.items():
            write_text(path, render(found))
        for path in suites:
            # As bytes: the user's own lines stay as they are, a secret in them too.
            write_text(path, stronger_suite(loaded, found.missed, path).encode(), force=force)
    finally:
        say((as_json(found) if in_json else as_text(found, wants_colour())).rstrip("\n"))
    for path in suites:
        tell(
            f"Wrote {path}, which catches {plural(sum(bool(each.suggestion) for each in found.missed), 'more fault')}."
        )
    sys.exit(found.exit_code)
