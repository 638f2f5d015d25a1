"""One client's recording: its tabs, and the cassette of its current trial."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from functools import partial
from pathlib import Path

from cdprecorder.browser.connection import CommandFailed
from cdprecorder.browser.storage_state import StorageState, apply_storage_state
from cdprecorder.browser.tabs import load, new_tab
from cdprecorder.capture.actions.moves import Move
from cdprecorder.capture.capture import Capture
from cdprecorder.capture.page_scripts import hook_call
from cdprecorder.capture.target import Target
from cdprecorder.guard.gateway import Gateway
from cdprecorder.guard.guard import Guard
from cdprecorder.guard.hosts import Hosts
from cdprecorder.plumbing.event_loop import until
from cdprecorder.recording.client_scope import ClientScope, Rule
from cdprecorder.recording.observer import HOLD_SECONDS, Observer
from cdprecorder.recording.options import RecordOptions
from cdprecorder.recording.step_boundaries import StepBoundaries
from replay.cassette.records import ClientConnected, Ended, Phase, PhaseChanged
from replay.cassette.redaction.redactor import Redactor
from replay.cassette.writer import CassetteWriter
from replay.errors import InputError
from replay.text.urls import bare_url, origin_of
from replay.trial.windows import SETTLE_SECONDS

_TICK_SECONDS = 0.1
_FINISHING_SECONDS = 0.5  # a page that polls always has a request about to finish
_LAST_FLUSHES = 2
_ARRIVAL_SECONDS = 1.0
# How long the timers that a step has set are waited for: once the agent has gone, and while it waits for us.
PENDING_SECONDS, PENDING_SECONDS_IN_A_COMMAND = 5.0, 1.0


class Recording:
    def __init__(
        self, observer: Observer, scope: ClientScope, storage_state: StorageState | None = None
    ) -> None:
        self.observer, self.scope = observer, scope
        self.failed = asyncio.Event()  # the cassette cannot be written
        self.connected = False
        self.setting_up = False  # whoever connects now is not the agent
        self.links: set[Callable[[str], Awaitable[None]]] = set()  # each closes one of the client's sockets
        self.redactor = Redactor()
        self._storage_state = storage_state
        self._phase: Phase = "agent"
        self._awaiting_timers = asyncio.Lock()
        self._awaits_timers = True
        self._boundaries = StepBoundaries()
        self.writer: CassetteWriter  # of the latest trial
        self._ticking: asyncio.Task[None] | None = None

    @classmethod
    async def prepare(
        cls, observer: Observer, storage_state: StorageState | None, *, fenced: bool, safe: bool = False
    ) -> "Recording":
        """A fenced client gets a browser context of its own, with one blank tab. A safe one is fenced."""
        fenced = fenced or safe
        scope = ClientScope(everything=observer.browser.launched and not fenced)
        recording = cls(observer, scope, storage_state)
        if safe:
            await recording._guard()
        if fenced:
            settings = {
                "disposeOnDetach": True,
                **(scope.guard.gateway.context_settings if scope.guard else {}),
            }
            created = await observer.connection.send("Target.createBrowserContext", settings)
            scope.home = created["browserContextId"]
            observer.keep_downloads_in_profile(scope.home)
            recording.created_context(created["browserContextId"])
            await new_tab(observer.connection, scope.home)
        if storage_state:
            await apply_storage_state(observer.connection, storage_state, scope.home)
        return recording

    async def _guard(self) -> None:
        gateway = Gateway(Hosts(self.observer.options.arguments(Path())))
        await gateway.start()
        self.scope.guard, self.observer.guarded = Guard(gateway), True
        await self.answer_requests(self.scope.guard.rule_on)

    def created_context(self, context: str) -> None:
        self.scope.contexts.add(context)
        if self.scope.guard:
            self.observer.deny_downloads(context)

    @property
    def capture(self) -> Capture | None:
        return self.scope.capture

    async def begin(self, path: Path, options: RecordOptions, *, timers: bool = False) -> None:
        """Start a trial's cassette. With `timers`, pages report theirs, and the caller waits for them."""
        started = options.started(self.observer.product)
        self.redactor = options.redactor()
        if state := self._storage_state:
            cookies = [("cookie", f"{cookie.name}={cookie.value}") for cookie in state.cookies]
            self.redactor.learn(headers=cookies, value=state.items)
        fail = partial(asyncio.get_running_loop().call_soon_threadsafe, self.failed.set)
        writer = CassetteWriter(path, started, force=options.force, redactor=self.redactor, on_failure=fail)
        self.writer, self._phase, self._awaits_timers = writer, "agent", not timers
        self.scope.capture = capture = Capture(
            writer, guard=self.scope.guard, timers=timers, canvases=options.keep_screenshots
        )
        self._ticking = asyncio.create_task(self._tick(capture))
        self.connected = False
        if self.links:
            self.client_connected()
        if options.prompt:
            capture.conversation.noted("user", options.prompt)
        await self.observer.begin(self.scope)

    async def open_url(self, url: str) -> None:
        """Load `url` in the current tab, or the blank one. In the user's own browser, that is a new one."""
        connection = self.observer.connection
        used = self.capture.actions.tab if self.capture else None
        tab = (
            used
            or next(iter(self.observer.tabs_of(self.scope)), None)
            or await new_tab(connection, self.scope.home)
        )
        await self.claim(tab)
        if self.capture:
            self.capture.actions.use(tab)
        try:
            await load(connection, self.observer.session_of(tab), url)
        except InputError:
            if self.scope.guard and (why := self.scope.guard.gateway.unreachable.get(origin_of(url))):
                raise InputError(f"cannot open {bare_url(url)}: {why}") from None
            raise

    async def answer_requests(self, rule_on: Rule) -> None:
        """From now on `rule_on` decides each HTTP request, given its `Fetch.requestPaused` event."""
        self.scope.rule_on = rule_on
        self.observer.interceptor.see_everything()
        await self.observer.armed()

    def client_connected(self, user_agent: str = "") -> None:
        if self.capture and not self.setting_up:
            self.connected = True
            self.capture.writer.write(ClientConnected(user_agent=user_agent))

    async def claim(self, tab: str) -> None:
        """Start recording a tab that was open before, and wait until it is watched."""
        self.observer.claim(self.scope, tab)
        await self.observer.armed()
        await self.flush(tab)

    def created_tab(self, tab: str | None, url: str, asked: float | None = None) -> None:
        """Follows an increase of `scope.creating`, made before the client's request went out."""
        self.scope.creating -= 1
        self.observer.claim(self.scope, tab)
        if tab and self.capture:
            self.capture.actions.use(tab)
            if not url.startswith("about:"):
                self.capture.actions.navigated(tab, url, asked)

    async def save_before_closing(
        self,
        tab: str | None = None,
        contexts: Collection[str] = (),
        *,
        seconds: float = PENDING_SECONDS_IN_A_COMMAND,
        for_good: bool = True,
    ) -> None:
        """Fetch what would go with the tab, or with `contexts`: its last changes, its timers' work and its bodies."""

        def closing(target: Target) -> bool:
            return target.tab == tab or target.context in contexts

        if capture := self.capture:
            await self.flush(tab)
            await self.finish_pending(seconds, closing)
            if for_good:
                await self._stop_timers(capture, list(filter(closing, capture.targets.values())))
            await self._fetch_bodies(capture, tab, wrap_up=tab is not None)
            self.observer.interceptor.page_is_leaving()
            await self.observer.armed()

    async def _stop_timers(self, capture: Capture, targets: list[Target]) -> None:
        """What a page sends as it goes would be recorded without its stack, and so without its cause."""
        for target in targets:
            target.evaluate_in_frames(hook_call("stopTimers"))
        await self._flush(capture, targets, pages=False)

    async def before_step(self, tab: str, made: Move | None = None) -> None:
        """Without `made`, the step is a call."""
        if self.capture:
            await self._boundaries.before(self.capture, tab, made)

    async def let_frames_arrive(self, tab: str) -> None:
        """When a client starts to follow a tab's frames, Chrome drops our session on a cross-site one that is
        waiting to start. That frame would then wait for ever."""
        if capture := self.capture:
            await until(lambda: tab not in capture.frames.arriving.values(), _ARRIVAL_SECONDS)

    async def settle(self) -> None:
        """Wait for the effects that trail the agent's last step."""
        if capture := self.capture:
            last = max(capture.calls.last_activity, capture.actions.last_activity)
            await asyncio.sleep(last + SETTLE_SECONDS - capture.writer.now())

    def change_phase(self, phase: Phase) -> None:
        if self.capture and phase != self._phase:
            self._phase = phase
            self.capture.writer.write(PhaseChanged(phase=phase))
            if phase == "agent":
                self.capture.stacks.forget_steps()

    async def finish_pending(self, seconds: float, closing: Callable[[Target], bool] | None = None) -> None:
        """Wait for the timers that the agent's steps have set: in the targets that are `closing`, or in all
        because the agent is done. Those that would take longer leave a gap."""
        capture = self.capture
        if not (capture and self._awaits_timers and self._phase == "agent" and capture.stacks.has_steps):
            return
        if not closing and self._awaiting_timers.locked():
            self.change_phase("waiting")
        async with self._awaiting_timers:
            deadline = capture.writer.now() + seconds
            while targets := [each for each in capture.targets.values() if not closing or closing(each)]:
                capture.pending.ask(targets)
                await self._flush(capture, targets, pages=False)
                if (due := capture.pending.next_due(deadline)) is None:
                    break
                # The page that checks see is the one that the agent left.
                if closing:
                    capture.release_pages(targets)
                else:
                    self.change_phase("waiting")
                await asyncio.sleep(due + SETTLE_SECONDS - capture.writer.now())
            capture.pending.leave_gaps()

    async def end(self, ended: Ended, *, close: bool = True) -> Ended:
        """Finish the trial's cassette. The end reason that it returns may be a more exact one.

        Without `close`, the caller has more to write, and closes the writer."""
        capture = self.capture
        if not capture or not self._ticking:
            return ended
        writer = self.writer
        await self.settle()
        await self.flush()
        if ended.reason in ("finished", "disconnected", "budget"):
            await self.finish_pending(PENDING_SECONDS)
        await self._fetch_bodies(capture, None, wrap_up=True)
        capture.release_pages(targets := list(capture.targets.values()))
        await self._flush(capture, targets, pages=False)  # for the turns that made their last changes
        capture.wrap_up()
        if ended.reason in ("finished", "agent_failed", "disconnected", "call_failed"):
            if self.observer.connection.closed.is_set():
                ended.reason = "browser_died"
            elif capture.actions.tab in capture.crashed_tabs:
                ended.reason = "tab_crashed"
        self._ticking.cancel()
        self.scope.capture = None
        await self.observer.end(self.scope)  # with no wait since the wrap-up, so that no event follows that
        await capture.conversation.close()
        if close:
            await asyncio.to_thread(writer.close, ended)
        return ended

    async def disconnect(self, reason: str) -> None:
        await asyncio.gather(*(close(reason) for close in list(self.links)))

    async def discard_tabs(self) -> None:
        """Dispose of a fenced client's contexts."""
        if self.scope.guard:
            await self.scope.guard.gateway.close()
        for context in self.scope.contexts if self.scope.home else ():
            with suppress(CommandFailed):
                await self.observer.connection.send(
                    "Target.disposeBrowserContext", {"browserContextId": context}
                )

    async def _tick(self, capture: Capture) -> None:
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            capture.guarded("pending work", capture.tick)

    async def flush(self, tab: str | None = None) -> None:
        """Wait until all that the tab, or every target, has done so far has reached us."""
        if capture := self.capture:
            await self._flush(capture, [each for each in capture.targets.values() if tab in (None, each.tab)])

    async def _flush(self, capture: Capture, targets: list[Target], *, pages: bool = True) -> None:
        silent = {target for target in targets if not (target.crashed or (target.unresponsive and not pages))}
        answered = asyncio.Event()

        def flushed(target: Target) -> None:
            silent.discard(target)
            if not silent:
                answered.set()

        for target in list(silent):
            capture.flush_target(target, partial(flushed, target), page=pages)
        with suppress(TimeoutError):
            if silent:
                await asyncio.wait_for(answered.wait(), HOLD_SECONDS)
        for target in silent:
            capture.unresponsive(target)

    async def _fetch_bodies(self, capture: Capture, tab: str | None, *, wrap_up: bool) -> None:
        bodies, writer = capture.network.bodies, capture.writer
        await until(lambda: not capture.network.about_to_finish(tab), _FINISHING_SECONDS)
        if wrap_up:
            # A request can be seen leaving just before its page announces it, with the stack that says whose it is.
            for _ in range(_LAST_FLUSHES):
                if tab is None and capture.network.sightings.any_unannounced():
                    await self.flush()
            capture.network.wrap_up(tab)
        # Wait for as long as bodies keep coming.
        fetched, deadline = bodies.fetched, writer.now() + HOLD_SECONDS
        while not bodies.idle and writer.now() < deadline:
            await asyncio.sleep(0.002)
            bodies.pump()
            if bodies.fetched != fetched or writer.behind:
                fetched, deadline = bodies.fetched, writer.now() + HOLD_SECONDS
