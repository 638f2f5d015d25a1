"""Recording each scripted agent, as `record` would any other program."""

import sys
from collections.abc import Callable
from pathlib import Path

from cdprecorder.browser.options import BrowserOptions
from cdprecorder.demo import agents
from cdprecorder.demo.server import flight_site
from cdprecorder.plumbing import event_loop
from cdprecorder.recording.observer import Observer
from cdprecorder.recording.options import RecordOptions
from cdprecorder.sessions.agent_process import run_agent
from cdprecorder.sessions.session import open_session
from replay.errors import InputError, RecordingError
from replay.files.writing import write_text

SUITE = Path(__file__).with_name("suite.yaml")


def cassette_of(name: str, folder: Path) -> Path:
    return folder / f"{name}.cassette"


def prepare_folder(folder: Path, report: Path) -> Path:
    """Copy the suite there and return its path. Only an earlier demo's files may be overwritten."""
    suite, content = folder / SUITE.name, SUITE.read_bytes()
    heading = content.splitlines()[0]
    try:
        if not (suite.exists() and suite.read_bytes().startswith(heading)):
            for path in (suite, report, *(cassette_of(name, folder) for name in agents.AGENTS)):
                if path.exists():
                    raise InputError(f"{path} is not the demo's to overwrite; choose another folder with -o")
        folder.mkdir(parents=True, exist_ok=True)
        write_text(suite, content)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    return suite


async def record_agents(folder: Path, browser: BrowserOptions, starting: Callable[[str], None]) -> None:
    """When this returns, the browser and the site have stopped."""
    stop = event_loop.stop_signal()
    async with (
        event_loop.starting_up(stop) as started,
        flight_site() as url,
        Observer.open(browser) as observer,
    ):
        started()
        for name, agent in agents.AGENTS.items():
            starting(name)
            arguments = ["-m", agents.__name__, name]
            # The cassette is meant to be shared, so it does not say where this machine keeps Python.
            options = RecordOptions(
                case=agent.case, tags={"agent": name}, url=url, force=True, command=["python", *arguments]
            )
            async with open_session(cassette_of(name, folder), options, observer) as session:
                code = await run_agent(session, [sys.executable, "-P", *arguments], stop)
                if stop.done():
                    sys.exit(code)
                if code:
                    raise RecordingError(f"the scripted agent {name} exited with code {code}")
