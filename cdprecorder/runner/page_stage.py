"""A trial on a live page, in a browser context of its own."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from pathlib import Path

from cdprecorder.browser.options import BrowserOptions
from cdprecorder.capture.remote_objects import describe_exception
from cdprecorder.plumbing.cdp import Params
from cdprecorder.plumbing.event_loop import until
from cdprecorder.recording.driver import CallResult, Driver
from cdprecorder.recording.observer import Observer
from cdprecorder.recording.options import RecordOptions
from cdprecorder.recording.recording import PENDING_SECONDS
from cdprecorder.runner.endings import broken
from cdprecorder.runner.outages import WatchedConversation
from cdprecorder.runner.settling import Settling
from cdprecorder.runner.stage import Stage
from cdprecorder.sessions.session import Session, open_session
from replay.cassette.records import Json, Phase
from replay.errors import InputError, RecordingError
from replay.models.tools import Tool
from replay.suites.run_settings import BrowserSettings
from replay.text.urls import bare_url


def startup_seconds(settings: BrowserSettings | None) -> float | None:
    """Unless the suite sets it, a page that is slow to finish loading is used as it is."""
    return settings.startup_seconds if settings and settings.given("startup_seconds") else None


class WarmBrowser:
    """Launched when a trial first needs it, and again if it dies."""

    def __init__(self, options: BrowserOptions, exits: AsyncExitStack, seconds: float | None = None) -> None:
        self._options, self._exits, self._seconds = options, exits, seconds
        self._observer: Observer | None = None
        self._lock = asyncio.Lock()

    async def observer(self) -> Observer:
        async with self._lock:
            if not self._observer or self._observer.connection.closed.is_set():
                try:
                    async with asyncio.timeout(self._seconds):
                        self._observer = await self._exits.enter_async_context(Observer.open(self._options))
                except TimeoutError:
                    raise RecordingError(f"the browser did not start in {self._seconds:g} s") from None
            return self._observer


class PageStage(Stage):
    def __init__(self, session: Session, settings: BrowserSettings, *, own_agent: bool) -> None:
        self.session, self._settings, self._own_agent = session, settings, own_agent
        self.driver = Driver(session.recording, as_client=own_agent)
        capture = self.driver.capture
        self._settling = Settling(capture)
        self._unsettled_since: float | None = None
        if not own_agent:
            capture.conversation = WatchedConversation(capture.writer)
        super().__init__(session.recording.writer, capture.conversation)

    async def open(self, url: str | None) -> None:
        if not url:
            return
        seconds = startup_seconds(self._settings)
        try:
            await asyncio.wait_for(self.session.recording.open_url(url), seconds)
        except TimeoutError:
            raise broken(f"{bare_url(url)} did not load in {seconds:g} s") from None
        except InputError as error:
            raise broken(error) from None

    @property
    def browser_gone(self) -> asyncio.Event:
        return self.session.recording.observer.connection.closed

    async def wait_for_tools(self) -> None:
        """The user's own program may not need any, unless the suite says that it does."""
        settings = self._settings
        if not (self._own_agent or settings.given("minimum_tools")):
            return
        if not await until(
            lambda: len(self.driver.tools()) >= settings.minimum_tools, settings.tool_wait_seconds
        ):
            found, seconds = len(self.driver.tools()), settings.tool_wait_seconds
            raise broken(
                f"the page offered {found} tools in {seconds:g} s, of {settings.minimum_tools} needed"
            )
        await self._settling.wait(None)

    async def catch_up(self) -> None:
        since, self._unsettled_since = self._unsettled_since, None
        if since is not None:
            await self._settling.wait(since)

    def tools(self) -> list[Tool]:
        """A tool for debugging is not meant for a user's agent."""
        return [
            Tool(each["name"], each["description"] or "", each["inputSchema"])
            for each in (tool.definition for tool in self.driver.tools().values())
            if not (each["annotations"] or {}).get("debugging")
        ]

    async def call(self, name: str, given: Json, seconds: float | None, *, setup: bool = False) -> CallResult:
        started = self.writer.now()
        outcome = await self.driver.call(name, given, seconds, setup=setup)
        self._unsettled_since = None if outcome.timed_out else started  # a page that spins cannot be asked
        return outcome

    def refuse(self, name: str, given: Json, error: str) -> CallResult:
        return self.driver.refuse(name, given, error)

    async def wait_for_tool(self, name: str) -> None:
        await self.driver.wait_for_tool(name)

    async def settle(self) -> None:
        await self.session.recording.settle()
        await self.session.recording.flush()
        await self.session.recording.finish_pending(PENDING_SECONDS)

    async def change_phase(self, phase: Phase) -> None:
        if phase != "setup":
            await self.session.recording.flush()
        self.session.recording.change_phase(phase)

    @contextmanager
    def setting_up(self) -> Iterator[None]:
        """Calls that a hook makes are not the agent's, and its connection does not show that the agent came."""
        calls, recording = self.driver.capture.calls, self.session.recording
        calls.setting_up = recording.setting_up = True
        try:
            yield
        finally:
            calls.setting_up = recording.setting_up = False

    async def evaluate(self, expression: str) -> Json:
        capture = self.driver.capture
        reply: asyncio.Future[Params | None] = asyncio.get_running_loop().create_future()
        if tab := capture.targets.get(capture.actions.tab or ""):
            tab.evaluate(
                expression,
                then=lambda result: None if reply.done() else reply.set_result(result),
                awaitPromise=True,
                returnByValue=True,
            )
        if not (tab and (result := await reply)):
            raise RuntimeError("the page is not open")
        if "exceptionDetails" in result:
            raise RuntimeError(describe_exception(result["exceptionDetails"]))
        return result["result"].get("value")


@asynccontextmanager
async def page_stage(
    path: Path, options: RecordOptions, browser: WarmBrowser, settings: BrowserSettings, *, own_agent: bool
) -> AsyncIterator[PageStage]:
    async with open_session(path, options, await browser.observer(), placed=True) as session:
        stage = PageStage(session, settings, own_agent=own_agent)
        try:
            yield stage
        finally:
            session.ended = stage.ended
