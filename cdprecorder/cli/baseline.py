from pathlib import Path

import click

from cdprecorder.cli.messages import tell, warn
from cdprecorder.cli.options import force_option
from cdprecorder.cli.paths import LOCATION, PATH
from replay.baseline.suite_text import baseline
from replay.errors import InputError
from replay.output_files import write_text


@click.command("baseline")
@click.argument("cassettes", metavar="CASSETTE_OR_DIR...", nargs=-1, required=True, type=LOCATION)
@click.option("-o", "--output", metavar="SUITE", type=PATH, help="The YAML file to write. Default: stdout.")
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
    text = baseline(cassettes, case=case, warn=warn)
    if output is None:
        click.echo(text, nl=False)
    else:
        write_text(output, text, force=force)
        tell(f"Wrote {output}, which its runs pass.")
