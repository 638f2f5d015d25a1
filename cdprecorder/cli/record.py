import sys
from pathlib import Path
from typing import Any

import click

from cdprecorder.browser.options import BrowserOptions
from cdprecorder.cli.browser_options import browser_options
from cdprecorder.cli.messages import complain, tell
from cdprecorder.cli.options import cassette_options, force_option, prompt_option, safe_option
from cdprecorder.cli.paths import PATH
from cdprecorder.plumbing import event_loop
from cdprecorder.recording.options import RecordOptions
from cdprecorder.sessions.agent_process import check_program, run_agent
from cdprecorder.sessions.each_test import EachTest
from cdprecorder.sessions.session import OldCassetteKept, open_session
from replay.trial.trial import NO_CLIENT

_FAILURES = {"browser_died": "the browser died", "tab_crashed": "the tab crashed"}


@click.command("record", context_settings={"allow_interspersed_args": False})
@click.option("-o", "--output", required=True, type=PATH, help="The cassette to write.")
@click.option(
    "--each-test",
    is_flag=True,
    help="Record a test suite into the folder -o, test by test.",
)
@click.option("--case", metavar="ID", help="The case that this run is a trial of.")
@click.option("--url", metavar="URL", help="Open this page before the agent starts.")
@prompt_option
@safe_option
@cassette_options
@force_option
@browser_options
@click.argument("command", nargs=-1, metavar="-- AGENT...", type=click.UNPROCESSED)
def command(output: Path, each_test: bool, browser: BrowserOptions, **given: Any) -> None:
    """Record one run of any program that speaks CDP.

    A Playwright, Puppeteer or Selenium script may launch its own browser. Any other agent finds ours through
    CDP_URL or CDP_WS_URL, or {cdp_url} and {cdp_ws_url} in its arguments.

    \b
    Example:
      cdprecorder record -o run.cassette --url http://localhost:3000 -- python agent.py
    """
    options = RecordOptions(**given)
    check_program(options.command)
    sys.setswitchinterval(0.001)  # so that the writer's thread does not hold up the agent's messages
    sys.exit(event_loop.run((_record_tests if each_test else _record)(output, options, browser)))


async def _record_tests(folder: Path, options: RecordOptions, browser: BrowserOptions) -> int:
    tests = EachTest(folder, options, browser, tell)
    code, ended = await tests.run(event_loop.stop_signal())
    if problem := ended.detail or ("" if tests.slices else "no test used a browser that it had launched"):
        complain(problem)
    return code or (3 if problem else 0)


async def _record(path: Path, options: RecordOptions, browser: BrowserOptions) -> int:
    stop = event_loop.stop_signal()
    try:
        async with event_loop.starting_up(stop) as started, open_session(path, options, browser) as session:
            started()
            code = await run_agent(session, options.command, stop)
    except OldCassetteKept as kept:
        complain(str(kept))
        return code or kept.exit_code
    problem = _FAILURES.get(session.ended.reason, session.ended.detail)
    if not session.recording.connected:
        problem = problem or NO_CLIENT
    if problem:
        complain(problem)
    tell(f"Recorded {path}")
    return code or (3 if problem else 0)
