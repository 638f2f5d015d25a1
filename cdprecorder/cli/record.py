import sys
from pathlib import Path
from typing import Any

import click

from cdprecorder import event_loop
from cdprecorder.agent_process import check_program, run_agent
from cdprecorder.browser.options import BrowserOptions
from cdprecorder.cli.locations import LocalPath
from cdprecorder.cli.options import (
    browser_options,
    force_option,
    keep_screenshots_option,
    metadata_only_option,
    model_tap_option,
    safe_option,
    secret_option,
    tag_option,
)
from cdprecorder.recording.options import RecordOptions
from cdprecorder.session import open_session
from replay.terminal_text import one_line

_FAILURES = {"browser_died": "the browser died", "tab_crashed": "the tab crashed"}


@click.command("record", context_settings={"allow_interspersed_args": False})
@click.option("-o", "--output", required=True, type=LocalPath(path_type=Path), help="The cassette to write.")
@click.option("--case", help="The case that this run is a trial of.")
@tag_option
@click.option("--url", help="Open this page before the agent starts.")
@click.option("--user-message", metavar="TEXT", help="What the user asked, if the model tap cannot see it.")
@safe_option
@secret_option
@metadata_only_option
@keep_screenshots_option
@model_tap_option
@force_option
@browser_options
@click.argument("command", nargs=-1, metavar="-- AGENT...", type=click.UNPROCESSED)
def command(output: Path, browser: BrowserOptions, **given: Any) -> None:
    """Record one run of any program that speaks CDP.

    The agent finds the browser through CDP_URL or CDP_WS_URL, or {cdp_url} and {cdp_ws_url} in its arguments.

    \b
    Example:
      cdprecorder record -o run.cassette --url http://localhost:3000 -- python agent.py
    """
    options = RecordOptions(**given)
    check_program(options.command)
    sys.setswitchinterval(0.001)  # so that the writer's thread does not hold up the agent's messages
    sys.exit(event_loop.run(_record(output, options, browser)))


async def _record(path: Path, options: RecordOptions, browser: BrowserOptions) -> int:
    stop = event_loop.stop_signal()
    async with open_session(path, options, browser) as session:
        code = await run_agent(session, options.command, stop)
    problem = _FAILURES.get(session.ended.reason)
    if not session.recording.connected:
        problem = problem or "no client connected; the agent must connect to the browser at CDP_URL"
    if problem:
        click.echo(f"error: {problem}", err=True)
    click.echo(f"Recorded {one_line(str(path))}", err=True)
    return code or (3 if problem else 0)
