"""The command line. Each command is a module that is imported only when it runs."""

import gc
import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from cdprecorder.cli.messages import complain
from cdprecorder.cli.standard_output import watch_standard_output
from replay.errors import CdprecorderError

# The summaries stand here so that `--help` imports no command.
COMMANDS = {
    "demo": "Record scripted agents on the bundled flight site, then grade them offline.",
    "record": "Record one run of any program that speaks CDP.",
    "serve": "Offer a lasting endpoint, and record each client into a cassette of its own.",
    "run": "Record a trial of each case in a suite, then grade them.",
    "audit": "Call each of a page's tools, with no model, and grade what it really does.",
    "show": "Print the timeline of a cassette.",
    "view": "Open a cassette, or a folder of them, in the browser.",
    "init": "Write a starter suite.",
    "baseline": "Turn good runs into a suite.",
    "grade": "Grade cassettes against a suite, offline.",
    "mutate": "Alter good runs, and list the faults that a suite would miss.",
    "check": "Fail if a report is worse than an earlier one.",
    "diff": "Name the first real difference between two runs.",
    "replay": "Run a recording again in a browser, without a model.",
    "export": "Write cassettes as HAR, JSON Lines, tables of steps or spans.",
    "pack": "Put many cassettes into one file, with what they share stored once.",
    "unpack": "Take cassettes out of a pack.",
    "scrub": "Write a copy of a cassette with further values removed.",
    "doctor": "Check the browser, WebMCP and the model settings.",
}


@contextmanager
def lasting_objects() -> Iterator[None]:
    """What is made here lives until the exit, so collecting garbage among it would only cost time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        with lasting_objects():
            command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def main(self, *args: Any, **kwargs: Any) -> Any:
        watch_standard_output()
        try:
            return super().main(*args, **kwargs)
        except CdprecorderError as error:
            complain(str(error))
            sys.exit(error.exit_code)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="cdprecorder")
def main() -> None:
    """Record a browser agent once; grade and debug the run offline."""
