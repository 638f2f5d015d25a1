import asyncio
import itertools
import os
import sys
import threading
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cdprecorder.browser.options import BrowserOptions
from cdprecorder.cli.browser_options import browser_options
from cdprecorder.cli.diff_options import noise_option, suite_option
from cdprecorder.cli.messages import say, tell, warn
from cdprecorder.cli.options import force_option
from cdprecorder.cli.paths import LOCATION, PATH
from cdprecorder.cli.sites import allow_remote_option, check_site
from cdprecorder.playback.agent import AgentReplay
from cdprecorder.plumbing import event_loop
from replay.diff import diff
from replay.diff.good_runs import open_runs
from replay.diff.terminal import diff_lines
from replay.errors import InputError
from replay.files.locations import same_file
from replay.text.terminal import one_line
from replay.trial.trial import Trial

if TYPE_CHECKING:
    from replay.suites.model import Suite


def _values(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    values = {}
    for number, _equals, variable in (pair.partition("=") for pair in pairs):
        if not (number.isdecimal() and os.environ.get(variable)):
            raise click.BadParameter(
                "give a placeholder's number and a variable that is set, as in 1=SHOP_PASSWORD"
            )
        values[str(int(number))] = os.environ[variable]
    return values


@click.command("replay")
@click.argument("cassette", type=LOCATION)
@click.option(
    "--url",
    metavar="URL",
    help="The site to use. Without it, the site is served from the recording.",
)
@click.option("-o", "--output", type=PATH, help="The new cassette; by default, one in ./replays.")
@click.option(
    "--until", metavar="ID", help="Stop after this step, such as action:3. With --headed, wait there."
)
@click.option(
    "--value", "secrets", multiple=True, metavar="N=VARIABLE", callback=_values,
    help="Take the value of [redacted:N] from this environment variable.",
)  # fmt: skip
@click.option(
    "--file", "files", multiple=True, type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A file that a step uploads, under the same name.",
)  # fmt: skip
@click.option(
    "--live-from", metavar="ID|difference",
    help="Ask the real model, at its price, from this step or from the first request that differs.",
)  # fmt: skip
@noise_option
@suite_option
@allow_remote_option
@force_option
@browser_options
@click.argument("agent", nargs=-1, metavar="[-- AGENT...]", type=click.UNPROCESSED)
def command(
    cassette: Path,
    url: str | None,
    output: Path | None,
    until: str | None,
    secrets: dict[str, str],
    files: tuple[Path, ...],
    live_from: str | None,
    noise: tuple[Path, ...],
    suite: "Suite | None",
    allow_remote: bool,
    force: bool,
    browser: BrowserOptions,
    agent: tuple[str, ...],
) -> None:
    """Run a recording again in a browser, without a model, and show how the new run differs.

    It takes the recorded steps; or, given an agent, runs it on the recorded model replies.
    Exits with 1 if the runs differ, else 0.

    \b
    Examples:
      cdprecorder replay run.cassette --url http://localhost:3000
      cdprecorder replay run.cassette --until call:3 --headed
      cdprecorder replay run.cassette --url http://localhost:3000 -- python agent.py
    """
    trial, good = Trial.open(cassette), open_runs(noise)
    if url:
        check_site(url, allow_remote=allow_remote)
    if agent and until:
        raise InputError("--until stops a replay of steps; it cannot stop an agent")
    if live_from is not None and not agent:
        raise InputError(
            "--live-from needs the agent's command after `--`; for our own agent, use `run --reuse`"
        )
    if output and same_file(output, cassette):
        raise InputError(f"{output} is the cassette being replayed; give the new one another name")
    output = output or _free_name(cassette)
    replay = AgentReplay(
        trial,
        output,
        url,
        secrets,
        browser,
        force,
        partial(check_site, allow_remote=allow_remote),
        files,
        allow_remote,
    )
    pause = _wait_for_enter if until and browser.headed else None
    problems = event_loop.run(replay.agent(agent, live_from) if agent else replay.calls(until, pause))
    found = diff(trial, Trial.open(output), noise=good, suite=suite, until=replay.end)
    say("\n".join([*map(one_line, problems), *diff_lines(found, str(cassette), str(output))]))
    for note in replay.notes:
        tell(note)
    for warning in replay.warnings:
        warn(warning)
    sys.exit(1 if found.differences or problems else 0)


def _free_name(cassette: Path) -> Path:
    """Not beside the original, where `grade` would count it as another trial."""
    names = (Path("replays", f"{cassette.stem}-{number}.cassette") for number in itertools.count(1))
    return next(name for name in names if not name.exists())


async def _wait_for_enter() -> None:
    tell("Stopped. Use DevTools in the browser, then press Enter here.")
    loop, pressed = asyncio.get_running_loop(), asyncio.Event()

    def read() -> None:
        sys.stdin.readline()
        loop.call_soon_threadsafe(pressed.set)

    threading.Thread(target=read, daemon=True).start()
    await pressed.wait()
