import sys
from collections.abc import Sequence

import click

from cdprecorder.browser.options import BrowserOptions
from cdprecorder.cli.browser_options import browser_options
from cdprecorder.cli.diagnosis import examine
from cdprecorder.plumbing import event_loop
from replay.text.terminal import one_line


@click.command("doctor")
@click.option(
    "--model",
    "models",
    metavar="PROVIDER:NAME",
    multiple=True,
    help="Also try this model with a tool, in two short requests.",
)
@browser_options
def command(models: Sequence[str], browser: BrowserOptions) -> None:
    """Check the browser, WebMCP and the model settings, and say how to fix each. Exits with 1 on a problem.

    \b
    Example:
      cdprecorder doctor --model openai:gpt-6.1-sol
    """
    sys.exit(event_loop.run(_report(browser, models)))


async def _report(browser: BrowserOptions, models: Sequence[str]) -> int:
    problems = 0
    async for finding in examine(browser, models):
        click.echo(one_line(f"{finding.state:<8} {finding.subject:<17} {finding.message}"))
        problems += finding.state == "problem"
    return min(problems, 1)
