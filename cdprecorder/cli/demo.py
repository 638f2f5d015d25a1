import shlex
import shutil
import sys
from pathlib import Path

import click

from cdprecorder.browser.options import BrowserOptions
from cdprecorder.cli.browser_options import browser_options
from cdprecorder.cli.messages import complain, tell
from cdprecorder.cli.paths import PATH
from cdprecorder.cli.report_options import print_report
from cdprecorder.demo.agents import AGENTS
from cdprecorder.demo.auditing import DISHONEST_TOOL, audit_site
from cdprecorder.demo.recording import cassette_of, prepare_folder, record_agents
from cdprecorder.demo.server import flight_site
from cdprecorder.plumbing import event_loop
from replay.grading.cassettes import grade
from replay.mutation.mutating import mutate
from replay.mutation.wording import in_brief
from replay.reports.files import write_report
from replay.suites.loading import load_suite


@click.command("demo")
@click.option(
    "-o",
    "--output",
    "folder",
    metavar="DIR",
    default="cdprecorder-demo",
    show_default=True,
    type=PATH,
    help="Where to write the suite, the cassettes and the report.",
)
@click.option(
    "--site",
    "port",
    metavar="PORT",
    type=click.IntRange(0, 65535),
    help="Only serve the flight site on this loopback port, until Ctrl-C, for an agent of your own.",
)
@browser_options
def command(folder: Path, port: int | None, browser: BrowserOptions) -> None:
    """Record scripted agents on the bundled flight site, then grade them offline.

    It needs no key and no network. Some of the agents go wrong on purpose, so it exits with 0 when each
    verdict is the expected one.

    \b
    Example:
      cdprecorder demo -o demo-runs/
    """
    if port is not None:
        event_loop.run(_serve_site(port))
        return
    report_path = folder / "report.json"
    suite = prepare_folder(folder, report_path)
    event_loop.run(record_agents(folder, browser, _announce))
    click.echo("The browser and the site have stopped. Grading from the cassettes alone.\n", err=True)

    cassettes = {name: cassette_of(name, folder) for name in AGENTS}
    loaded = load_suite(suite)
    report = grade(loaded, cassettes.values())
    write_report(report, report_path)
    print_report(report)

    verdicts = {trial.tags.get("agent"): trial.verdict for trial in report.trials}
    if surprises := [name for name, agent in AGENTS.items() if verdicts.get(name) != agent.expected]:
        for name in surprises:
            complain(f"{name} should {AGENTS[name].expected}, but got {verdicts.get(name)}")
        sys.exit(1)
    good = [cassettes[name] for name, agent in AGENTS.items() if agent.expected == "pass"]
    click.echo("\nWhat would that suite miss? Altering the good runs in memory.\n", err=True)
    for line in in_brief(mutate(loaded, good)):
        tell(line)
    if not browser.attach:  # safe mode needs a browser of its own
        _audit(browser)
    click.echo("\nEach verdict is the expected one. Next:", err=True)
    right, wrong = cassettes["books-by-clicking"], cassettes["clicks-the-wrong-fare"]
    next_steps: dict[str, list[str | Path]] = {
        "Read what the failed clicking agent did": ["show", wrong],
        "Find where it left the good run": ["diff", right, wrong],
        "Edit the suite, and grade again with no browser": ["grade", suite, folder],
        "Open the viewer, to see each step on the page as it was": ["view", folder, "--suite", suite],
    }
    for purpose, arguments in next_steps.items():
        tell(f"  # {purpose}")
        tell(f"  {shlex.join([*_program(), *map(str, arguments)])}")


def _program() -> list[str]:
    """How to start this installation from the user's shell. `make demo` does not put it on the PATH."""
    on_path = shutil.which("cdprecorder") == sys.argv[0]
    return ["cdprecorder"] if on_path else [sys.executable, "-m", "cdprecorder"]


async def _serve_site(port: int) -> None:
    stop = event_loop.stop_signal()
    async with flight_site(port) as url:
        tell(f"The flight site is at {url}. Stop it with Ctrl-C.")
        await stop


def _audit(browser: BrowserOptions) -> None:
    click.echo(f"\nAuditing the site's tools, with writes blocked. {DISHONEST_TOOL} should fail.\n", err=True)
    report = audit_site(browser)
    print_report(report)
    found = [(trial.tags.get("tool"), trial.verdict) for trial in report.trials if trial.verdict != "pass"]
    if found != [(DISHONEST_TOOL, "fail")]:
        complain(f"the audit should fail {DISHONEST_TOOL} and nothing else")
        sys.exit(1)


def _announce(name: str) -> None:
    tell(f"Recording the scripted agent {name}, which should {AGENTS[name].expected}")
