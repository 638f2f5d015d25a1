"""Options that several commands share, so that they are spelt the same everywhere."""

import functools
import os
from collections.abc import Callable
from typing import Any

import click

from cdprecorder.cli.messages import warn
from replay.errors import InputError

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

COUNT = click.IntRange(1)
MILLISECONDS = click.IntRange(1, 86_400_000)


def stacked(*options: Decorator) -> Decorator:
    """Several options as one, in this order."""
    return lambda command: functools.reduce(lambda inner, option: option(inner), reversed(options), command)


def bundle(prefix: str, make: Callable[..., object], *options: Decorator) -> Decorator:
    """The options whose names start with `prefix_` reach the command as one argument, `prefix`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def bundled(**given: Any) -> Any:
            names = [name for name in given if name.startswith(f"{prefix}_")]
            own = {name.removeprefix(f"{prefix}_"): given.pop(name) for name in names}
            return command(**given, **{prefix: make(**own)})

        return stacked(*options)(bundled)

    return decorate


def _tags(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if bad := next((pair for pair in pairs if "=" not in pair[1:]), None):
        raise click.BadParameter(f"{bad!r} is not KEY=VALUE")
    return dict(pair.split("=", 1) for pair in pairs)


def _secrets(_: click.Context, __: click.Parameter, names: tuple[str, ...]) -> list[str]:
    """A value that names no variable is taken as the secret itself: ignoring it would leak it."""
    for position, name in enumerate(names, 1):
        if not os.environ.get(name):
            warn(f"--secret number {position} names no variable; removing that text itself")
    return [os.environ.get(name) or name for name in names]


def _not_blank(_: click.Context, __: click.Parameter, address: str | None) -> str | None:
    if address is not None and not address.strip():  # as from an unset variable
        raise InputError("--cluster needs an address")
    return address


secret_option = click.option(
    "--secret", "secrets", multiple=True, metavar="VARIABLE", callback=_secrets,
    help="Remove this environment variable's value wherever it occurs, however short.",
)  # fmt: skip
force_option = click.option("--force", is_flag=True, help="Overwrite the output if it exists.")
safe_option = click.option(
    "--safe", is_flag=True, help="Block what the page writes, and record each attempt."
)
metadata_only_option = click.option(
    "--metadata-only", is_flag=True, help="Keep names and timing, but no payloads."
)
# What goes into the cassettes of an agent. They are named as in `RecordOptions`.
cassette_options = stacked(
    click.option("--tag", "tags", multiple=True, metavar="KEY=VALUE", callback=_tags,
                 help="Label the run, to group by it later."),
    secret_option,
    metadata_only_option,
    click.option("--keep-screenshots", is_flag=True,
                 help="Keep the images, audio and files in prompts, and canvases, secrets and all."),
    click.option("--no-model-tap", "model_tap", flag_value=False, default=True,
                 help="Leave the agent's model calls alone, and do not record them."),
)  # fmt: skip
prompt_option = click.option(
    "--prompt", "--user-message", metavar="TEXT", help="What the user asks of the agent."
)
timeout_option = click.option(
    "--timeout", metavar="MS", type=MILLISECONDS, help="How long one tool call may take."
)
cluster_option = click.option(
    "--cluster", metavar="ADDRESS", callback=_not_blank, help="Send the work to this Dask scheduler."
)


def jobs_option(what: str) -> Decorator:
    return click.option("--jobs", metavar="N", type=COUNT, help=what)
