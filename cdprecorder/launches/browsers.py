"""The browsers that we have launched for one script, each behind an endpoint of its own."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, suppress
from dataclasses import dataclass, field

import psutil

from cdprecorder.browser.connection import CommandFailed
from cdprecorder.browser.options import BrowserOptions
from cdprecorder.launches.options import Launch
from cdprecorder.plumbing.event_loop import first_of, until
from cdprecorder.proxy.endpoint import Endpoint
from cdprecorder.recording.observer import HOLD_SECONDS, Observer
from cdprecorder.recording.recording import PENDING_SECONDS, Recording
from cdprecorder.sessions.session import Session
from replay.errors import CdprecorderError, RecordingError

# Starts to record a new browser. It is also told which of a test runner's workers asked for it, if any.
Recorded = Callable[[Observer, str | None], AbstractAsyncContextManager[Session]]

_EXIT_SECONDS = 5.0


@dataclass(eq=False)
class Launched:
    launch: Launch
    worker: str | None
    socket_url: "asyncio.Future[str]" = field(default_factory=asyncio.Future)
    released: "asyncio.Future[None]" = field(default_factory=asyncio.Future)
    life: "asyncio.Task[None]" = field(init=False)

    async def close(self) -> None:
        if not self.released.done():
            self.released.set_result(None)
        await asyncio.wait([self.life])


class Browsers:
    def __init__(
        self, options: BrowserOptions, recorded: Recorded, gateway: Mapping[str, str] | None = None
    ) -> None:
        self.options, self._recorded, self._gateway = options, recorded, gateway
        self._all: list[Launched] = []
        self.died = False

    async def launch(self, launch: Launch, worker: str | None = None) -> Launched:
        options = launch.options(self.options, self._gateway)
        for earlier in self._all:
            if launch.profile and earlier.launch.profile == launch.profile and earlier.released.done():
                await earlier.close()  # it has the profile locked
        launched = Launched(launch, worker)
        launched.life = asyncio.create_task(self._live(launched, options))
        self._all.append(launched)
        await first_of(launched.socket_url, launched.life)
        if not launched.socket_url.done():
            self._all.remove(launched)
            if launched.life.cancelled():
                raise RecordingError("the recording has ended")
            if options.headed and isinstance(failure := launched.life.exception(), RecordingError):
                raise RecordingError(f"{failure} (the script is not headless, so it needs a display)")
            launched.life.result()
        return launched

    async def close(self) -> None:
        for launched in self._all:
            if not launched.socket_url.done():
                launched.life.cancel()
        everyone = list(self._all)
        await asyncio.gather(*(each.close() for each in everyone))
        for launched in everyone:
            if launched.socket_url.done():
                launched.life.result()

    async def _live(self, launched: Launched, options: BrowserOptions) -> None:
        launch = launched.launch
        port = launch.value("--remote-debugging-port") or ""
        async with AsyncExitStack() as stack:
            observer = await stack.enter_async_context(Observer.open(options))
            tabs = (await observer.connection.send("Target.getTargets"))["targetInfos"]
            if any(tab["type"] == "page" and tab["url"].startswith(("http", "file")) for tab in tabs):
                raise RecordingError(
                    "the profile opens pages before they can be recorded; turn that off in it"
                )
            session = await stack.enter_async_context(self._recorded(observer, launched.worker))
            recording = session.recording
            endpoint = await stack.enter_async_context(
                Endpoint.open(
                    session,
                    port=int(port) if port.isdecimal() else 0,
                    model_tap=False,
                    allowed_origins=options.allowed_origins,
                )
            )
            for page in launch.start_pages:
                with suppress(CdprecorderError):  # Chrome would show its error page
                    await recording.open_url(page)
            launched.socket_url.set_result(endpoint.environment()["CDP_WS_URL"])
            gone = asyncio.ensure_future(observer.connection.closed.wait())
            asked = asyncio.ensure_future(recording.scope.asked_to_close.wait())
            await first_of(launched.released, gone, asked)
            if not launched.released.done():
                launched.released.set_result(None)
            # A browser with a window exits with its last tab.
            self.died |= gone.done() and (not options.headed or bool(observer.tabs_of(recording.scope)))
            gone.cancel()
            asked.cancel()
            await recording.save_before_closing(None, observer.contexts(), seconds=PENDING_SECONDS)
            if recording.scope.asked_to_close.is_set():
                await _close_in_good_order(recording)
            await recording.disconnect("the browser has closed")


async def _close_in_good_order(recording: Recording) -> None:
    """The pages may send something as they go, and the profile is written as the browser exits."""
    observer = recording.observer
    with suppress(CommandFailed, psutil.Error, TimeoutError):
        async with asyncio.timeout(HOLD_SECONDS + _EXIT_SECONDS):
            processes = (await observer.connection.send("SystemInfo.getProcessInfo"))["processInfo"]
            process = psutil.Process(next(each["id"] for each in processes if each["type"] == "browser"))
            for tab in observer.tabs_of(recording.scope):
                observer.connection.post("Target.closeTarget", {"targetId": tab})
            await until(lambda: not observer.tabs_of(recording.scope), HOLD_SECONDS)
            await observer.armed()
            observer.connection.post("Browser.close")
            await until(lambda: process.status() == psutil.STATUS_ZOMBIE, None)
