"""`cdprecorder baseline`"""

from pathlib import Path

import click

from cdprecorder.cli.locations import LocalPath
from cdprecorder.cli.options import force_option
from replay.baseline.suite_text import baseline
from replay.errors import InputError
from replay.suites.saving import save_suite
from replay.terminal_text import one_line

_PATH = LocalPath(path_type=Path, readable=False)


@click.command("baseline")
@click.argument("cassettes", metavar="CASSETTE_OR_DIR...", nargs=-1, required=True, type=_PATH)
@click.option("-o", "--output", metavar="SUITE", type=_PATH, help="The YAML file to write. Default: stdout.")
@click.option("--case", metavar="ID", help="Treat every cassette as a run of this one case.")
@force_option
def command(cassettes: tuple[Path, ...], output: Path | None, case: str | None, force: bool) -> None:
    """Turn good runs into a suite.

    What all runs of a case share is required, what only some did is optional, values that vary are
    loosened, and writes that no run made are forbidden.

    \b
    Example:
      cdprecorder baseline good-runs/ -o suite.yaml
    """
    if output and output.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{output}: a baseline's name must end in .yaml or .yml")
    text = baseline(
        cassettes, case=case, warn=lambda problem: click.echo(f"warning: {one_line(problem)}", err=True)
    )
    if output is None:
        click.echo(text, nl=False)
    else:
        save_suite(output, text, force=force)
        click.echo(f"Wrote {one_line(str(output))}, which its runs pass.", err=True)
