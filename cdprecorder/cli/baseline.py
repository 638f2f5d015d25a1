import shlex
from collections.abc import Sequence
from pathlib import Path

import click

from cdprecorder.cli.messages import tell, warn
from cdprecorder.cli.options import force_option
from cdprecorder.cli.paths import LOCATION, PATH
from replay.baseline.suite_text import baseline
from replay.errors import InputError
from replay.files.writing import write_text
from replay.mutation.mutating import first_look
from replay.mutation.wording import in_brief
from replay.suites.loading import parse_suite


@click.command("baseline")
@click.argument("cassettes", metavar="CASSETTE_OR_DIR...", nargs=-1, required=True, type=LOCATION)
@click.option("-o", "--output", metavar="SUITE", type=PATH, help="The YAML file to write. Default: stdout.")
@click.option("--case", metavar="ID", help="Treat every cassette as a run of this one case.")
@force_option
def command(cassettes: tuple[Path, ...], output: Path | None, case: str | None, force: bool) -> None:
    """Turn good runs into a suite.

    What all runs of a case share is required, what only some did is optional, values that vary are
    loosened, and writes that no run made are forbidden. It ends by saying which faults that suite
    would miss.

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
    found = first_look(parse_suite(text, Path("baseline.yaml")), cassettes, case)
    for line in in_brief(found, command_to_add_checks(output, cassettes, case)):
        tell(line)


def command_to_add_checks(suite: Path | None, cassettes: Sequence[Path], case: str | None) -> str:
    name = str(suite or "SUITE")
    chosen = ["--case", case] if case else []
    return shlex.join(["cdprecorder", "mutate", name, *map(str, cassettes), *chosen, "-o", name, "--force"])
