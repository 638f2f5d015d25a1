"""Options that several commands share, so that they are spelt the same everywhere."""

import functools
import os
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from cdprecorder.browser.options import BrowserOptions
from cdprecorder.cli.locations import LocalPath

Command = Callable[..., Any]


def decorated(command: Command, options: Sequence[Callable[[Command], Command]]) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


def _bundle(
    name: str, kind: type[Any], prefix: str, *options: Callable[[Command], Command]
) -> Callable[[Command], Command]:
    """Hand `options` to the command as one argument of type `kind`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def bundled(**given: Any) -> Any:
            own = {
                field.name: given.pop(prefix + field.name)
                for field in fields(kind)
                if prefix + field.name in given
            }
            return command(**given, **{name: kind(**own)})

        return decorated(bundled, options)

    return decorate


def _tags(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if bad := next((pair for pair in pairs if "=" not in pair[1:]), None):
        raise click.BadParameter(f"{bad!r} is not KEY=VALUE")
    return dict(pair.split("=", 1) for pair in pairs)


def _secrets(_: click.Context, __: click.Parameter, names: tuple[str, ...]) -> list[str]:
    """A value that names no variable is taken as the secret itself: ignoring it would leak it."""
    for position, name in enumerate(names, 1):
        if not os.environ.get(name):
            click.echo(
                f"warning: --secret number {position} names no variable; removing that text itself", err=True
            )
    return [os.environ.get(name) or name for name in names]


secret_option = click.option(
    "--secret", "secrets", multiple=True, metavar="VARIABLE", callback=_secrets,
    help="Remove this environment variable's value wherever it occurs, however short.",
)  # fmt: skip
force_option = click.option("--force", is_flag=True, help="Overwrite the output if it exists.")
safe_option = click.option(
    "--safe", is_flag=True, help="Block what the page writes, and record each attempt."
)
tag_option = click.option(
    "--tag",
    "tags",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_tags,
    help="Label the run, to group by it later.",
)
metadata_only_option = click.option(
    "--metadata-only", is_flag=True, help="Keep names and timing, but no payloads."
)
keep_screenshots_option = click.option(
    "--keep-screenshots", is_flag=True, help="Keep the images, audio and files in prompts, secrets and all."
)
model_tap_option = click.option(
    "--no-model-tap", "model_tap", flag_value=False, default=True,
    help="Leave the agent's model calls alone, and do not record them.",
)  # fmt: skip

browser_options = _bundle(
    "browser",
    BrowserOptions,
    "browser_",
    click.option("--browser", "browser_path", metavar="PATH", help="The browser to launch."),
    click.option(
        "--browser-arg", "browser_args", multiple=True, metavar="ARG", help="An extra argument for it."
    ),
    click.option("--headed", "browser_headed", is_flag=True, help="Show its window."),
    click.option(
        "--attach", "browser_attach", metavar="URL", help="Use a running browser, and leave it running."
    ),
    click.option(
        "--storage-state",
        "browser_storage_state",
        type=LocalPath(path_type=Path),
        help="Start logged in, from Playwright's file of cookies and storage.",
    ),
    click.option(
        "--ignore-https-errors", "browser_ignore_https_errors", is_flag=True, help="Accept self-signed HTTPS."
    ),
    click.option(
        "--secure-origin",
        "browser_secure_origins",
        multiple=True,
        metavar="ORIGIN",
        help="Treat this plain-HTTP origin as secure, so that WebMCP exists there.",
    ),
)
