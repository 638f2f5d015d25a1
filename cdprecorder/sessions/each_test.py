"""`record --each-test`: an existing test suite, with a cassette for each test."""

import asyncio
import itertools
import os
import secrets
import shutil
import signal
import tempfile
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

import msgspec
from aiohttp import web

from cdprecorder import launches
from cdprecorder.browser.options import BrowserOptions
from cdprecorder.browser.storage_state import read_storage_state
from cdprecorder.launches.browsers import Browsers
from cdprecorder.launches.runners import Attempt, PlaywrightReport, running
from cdprecorder.launches.slices import Slice, Slicer
from cdprecorder.plumbing.local_server import local_server
from cdprecorder.proxy.access import authorise
from cdprecorder.recording.observer import Observer
from cdprecorder.recording.options import RecordOptions
from cdprecorder.recording.recording import Recording
from cdprecorder.sessions.agent_process import run_command
from cdprecorder.sessions.attempts import attempt_at, latest_at
from cdprecorder.sessions.session import Session
from replay.cassette.records import Ended
from replay.cassette.scrub import relabel
from replay.errors import InputError
from replay.files.names import safe_name
from replay.files.writing import refuse_to_overwrite, writing_to

_PLUGIN = "cdprecorder_pytest_reporter"


class _News(msgspec.Struct):
    worker: str
    name: str
    failed: bool | None = None  # None as it starts


class EachTest:
    def __init__(
        self, folder: Path, options: RecordOptions, browser: BrowserOptions, tell: Callable[[str], None]
    ) -> None:
        given = {
            "--url": options.url,
            "--prompt": options.prompt,
            "--safe": options.safe,
            "--attach": browser.attach,
        }
        if refused := [name for name, value in given.items() if value]:
            raise InputError(f"--each-test cannot be used with {refused[0]}")
        if folder.suffix == ".cassette":
            raise InputError("with --each-test, -o names a folder")
        if not options.force and (old := next(folder.glob("*.cassette"), None)):
            refuse_to_overwrite(old)
        with writing_to(folder):
            folder.mkdir(exist_ok=True)
        self._folder, self._options, self._browser, self._tell = folder, options, browser, tell
        self._state = read_storage_state(browser.storage_state)
        self._token, self._run = secrets.token_hex(16), secrets.token_hex(3)
        self._serial = itertools.count(1)
        self._slicers: set[Slicer] = set()
        self._current: dict[str | None, Attempt] = {}
        self._failed = asyncio.Event()
        self.slices: list[Slice] = []

    async def run(self, stop: "asyncio.Future[signal.Signals]") -> tuple[int, Ended]:
        with tempfile.TemporaryDirectory(prefix="cdprecorder-") as scratch:
            shutil.copy(
                Path(launches.__file__).with_name("pytest_reporter.py"), Path(scratch, f"{_PLUGIN}.py")
            )
            report, since = PlaywrightReport(Path(scratch)), time.time()
            async with local_server(self._hear) as origin:
                variables = {
                    **report.environment,
                    "CDPRECORDER_TESTS_URL": f"{origin}/token/{self._token}",
                    "PYTEST_PLUGINS": _added("PYTEST_PLUGINS", ",", _PLUGIN),
                    "PYTHONPATH": _added("PYTHONPATH", os.pathsep, scratch),
                }
                code, ended = await run_command(
                    self._options.command,
                    variables,
                    Browsers(self._browser, self._recorded),
                    stop,
                    gone=asyncio.Event(),
                    failed=self._failed,
                )
            self._name_all(report.read(since), ended)
        return code, ended

    @asynccontextmanager
    async def _recorded(self, observer: Observer, worker: str | None) -> AsyncIterator[Session]:
        recording = await Recording.prepare(observer, self._state, fenced=False)
        recording.failed = self._failed
        slicer = Slicer(recording, self._options, worker, self._next_path, self.slices)
        await slicer.cut(self._current.get(worker))
        self._slicers.add(slicer)
        try:
            yield Session(recording)
        finally:
            self._slicers.discard(slicer)
            await slicer.close()

    def _next_path(self) -> Path:
        return self._folder / f"unnamed-{self._run}-{next(self._serial)}.cassette"

    async def _hear(self, request: web.BaseRequest) -> web.Response:
        """The runner waits for the answer, so the cut falls between two tests."""
        authorise(request, self._token)
        news = msgspec.json.decode(await request.read(), type=_News)
        if news.failed is None:
            attempt = self._current[news.worker] = Attempt(news.name, news.worker, time.time())
            await asyncio.gather(*(each.cut(attempt) for each in self._slicers if each.worker == news.worker))
        elif (current := self._current.get(news.worker)) and current.name == news.name:
            current.failed = news.failed
        return web.Response(status=204)

    def _name_all(self, reported: list[Attempt], ended: Ended) -> None:
        seen: Counter[str] = Counter()
        for piece in sorted(self.slices, key=lambda each: each.start):
            tests = (
                [piece.attempt] if piece.attempt else running(reported, piece.worker, piece.start, piece.end)
            )
            name = tests[0].name if tests else "unnamed"
            seen[name] += 1
            path = self._folder / f"{safe_name(name)}{f'.{seen[name]}' * (seen[name] > 1)}.cassette"
            with attempt_at(path, force=self._options.force) as place:
                relabel(
                    piece.path,
                    place,
                    case=self._options.case or (name if tests else None),
                    tags={"test": name} if tests else {},
                    ended=_ending(tests, ended),
                    secrets=self._options.secrets,
                    learnt=self._options.learnt,
                )
            piece.path.unlink()
            shared = f" ({len(tests)} tests share its browser context)" * (len(tests) > 1)
            self._tell(f"Recorded {latest_at(path)}{shared}")


def _ending(tests: list[Attempt], of_the_run: Ended) -> Ended | None:
    """None if the recording's own stands."""
    # It is not known which test a dead or escaped browser belonged to.
    if of_the_run.reason == "environment_failed" or not tests or any(each.failed is None for each in tests):
        return None if of_the_run.reason == "finished" else of_the_run
    if failed := [each.name for each in tests if each.failed]:
        return Ended(reason="agent_failed", detail=f"the test {failed[0]} failed")
    return None


def _added(variable: str, separator: str, value: str) -> str:
    return separator.join(filter(None, [os.environ.get(variable), value]))
