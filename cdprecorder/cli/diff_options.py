"""What `diff` and `replay` may set aside."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from cdprecorder.cli.paths import LOCATION, PATH

if TYPE_CHECKING:
    from replay.suites.model import Suite


def _suite(_: click.Context, __: click.Parameter, path: Path | None) -> "Suite | None":
    if path is None:
        return None
    from replay.suites.loading import load_suite  # slow to load

    return load_suite(path)


noise_option = click.option(
    "--noise", multiple=True, type=LOCATION, metavar="CASSETTE_OR_DIR",
    help="A further good run, from which to learn what varies. Repeat it, or give a folder.",
)  # fmt: skip
suite_option = click.option(
    "--suite",
    type=PATH,
    metavar="FILE",
    callback=_suite,
    help="Set aside the effects that this suite ignores.",
)
