import asyncio
import re
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Any

import click

from cdprecorder.browser.options import BrowserOptions
from cdprecorder.cli.browser_options import browser_options
from cdprecorder.cli.messages import tell
from cdprecorder.cli.options import cassette_options
from cdprecorder.cli.paths import PATH
from cdprecorder.plumbing import event_loop
from cdprecorder.proxy.endpoint import Endpoint
from cdprecorder.recording.options import RecordOptions
from cdprecorder.sessions.shared_browser import SharedBrowser
from replay.errors import InputError
from replay.files.writing import writing_to


@click.command("serve")
@click.option("-o", "--output", required=True, type=PATH, help="The folder for cassettes.")
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="Any but a loopback address needs --token."
)
@click.option(
    "--port", default=9333, show_default=True, type=click.IntRange(0, 65535), help="0 takes a free one."
)
@click.option("--token", envvar="CDPRECORDER_TOKEN", show_envvar=True, help="What clients must present.")
@click.option("--case", metavar="ID", help="The case of each trial, unless a note names another.")
@cassette_options
@browser_options
def command(
    output: Path, host: str, port: int, token: str | None, browser: BrowserOptions, **given: Any
) -> None:
    """Offer a lasting endpoint, and record each client into a cassette of its own.

    It prints the variables that an agent needs, and runs until Ctrl-C.

    \b
    Example:
      cdprecorder serve -o runs/ --port 9333
    """
    if token and not re.fullmatch(r"[\w.~-]+", token, re.ASCII):
        raise InputError("the token goes into URLs, so it may hold only letters, digits and . _ ~ -")
    with writing_to(output):
        output.mkdir(exist_ok=True)
    options = RecordOptions(**{**given, "secrets": [*given["secrets"], *filter(None, [token])]})
    shared = SharedBrowser(output, options, browser, tell)
    opening = Endpoint.open(
        shared, host, port, token, model_tap=options.model_tap, allowed_origins=browser.allowed_origins
    )
    event_loop.run(_serve(shared, opening))


async def _serve(shared: SharedBrowser, opening: AbstractAsyncContextManager[Endpoint]) -> None:
    stop = event_loop.stop_signal()
    async with opening as endpoint:
        serving, ready = asyncio.create_task(shared.run(stop)), asyncio.create_task(shared.ready.wait())
        await event_loop.first_of(serving, ready)
        if ready.done():
            click.echo("\n".join(f"{name}={value}" for name, value in endpoint.environment().items()))
        await serving
