"""Everything that one cassette watches: it arms targets, and hands their events to the trackers."""

import json
import logging
import re
from collections.abc import Callable
from functools import cache, partial

from cdprecorder.capture.actions.tracker import ActionTracker
from cdprecorder.capture.assets import keep_assets
from cdprecorder.capture.browser_clock import BrowserClock
from cdprecorder.capture.calls import CallTracker
from cdprecorder.capture.console import ConsoleTracker
from cdprecorder.capture.conversation import Conversation
from cdprecorder.capture.dialogs import DialogTracker
from cdprecorder.capture.dom import DomTracker
from cdprecorder.capture.effects import EffectTracker
from cdprecorder.capture.frames import WORLD, FrameTracker
from cdprecorder.capture.network import ENABLE_NETWORK, NetworkTracker
from cdprecorder.capture.page_scripts import dom_script, hook_call, hooks_script
from cdprecorder.capture.pending import PendingWork
from cdprecorder.capture.prelude import Prelude
from cdprecorder.capture.seeds import SeedTracker
from cdprecorder.capture.sink import Blocker, Sink
from cdprecorder.capture.sockets import SocketTracker
from cdprecorder.capture.stacks import ASYNC_DEPTH, Stacks
from cdprecorder.capture.target import Handler, Handlers, Target
from cdprecorder.capture.time_zone import TimeZoneTracker
from cdprecorder.capture.tools import ToolTracker
from cdprecorder.capture.turns import TurnTracker
from cdprecorder.capture.unannounced import Sighting
from cdprecorder.plumbing.cdp import Params
from replay.cassette.records import SUBJECTS, Gap, Json, Subject, TargetClosed, TargetOpened

logger = logging.getLogger("cdprecorder")

HOOK_MARK = "__cdprecorder__"  # starts each console message of the page hooks
_BINDING = "cdprecorderReport"
_PAGE_SUBJECTS: list[Subject] = [subject for subject in SUBJECTS if subject != "conversation"]
_WORKER_SUBJECTS: list[Subject] = ["network", "bodies", "effects", "console"]
# `JSON.stringify` escapes a surrogate only when it is alone.
_LONE_SURROGATE = re.compile(r"\\\\|(\\ud[89a-f][0-9a-f]{2})")


class Capture:
    def __init__(
        self,
        writer: Sink,
        warn: Callable[[str], None] = logger.warning,
        *,
        guard: Blocker | None = None,
        timers: bool = False,
        canvases: bool = False,
    ) -> None:
        self.writer = writer
        self.targets: dict[str, Target] = {}
        self.crashed_tabs: set[str] = set()
        self.openers: dict[str, str] = {}  # of each popup so far, in order
        self._warn = cache(warn)  # once for each message
        self._hooks = hooks_script(*["guard_hooks.js"] * bool(guard), *["timer_hooks.js"] * timers)
        self._timers, self._dom_script = timers, dom_script(canvases=canvases)
        self.stacks = Stacks(BrowserClock(writer.now))
        self.frames = FrameTracker(writer)
        self.tools = ToolTracker(writer, self.frames, self._warn)
        self.calls = CallTracker(writer, self.stacks)
        self.network = NetworkTracker(writer, self.frames, self.stacks, guard)
        self.dialogs = DialogTracker(writer)
        self.actions = ActionTracker(writer, self.calls, self.frames, self.dialogs, self.stacks)
        self.pending = PendingWork(writer, self.stacks, self.network)
        self.conversation = Conversation(writer)
        self.seeds, self.prelude = SeedTracker(writer), Prelude()
        self._turns, self._zone = TurnTracker(writer, self.stacks.clock), TimeZoneTracker(writer)
        sockets = self._sockets = SocketTracker(writer, self.network)
        effects, self.dom = EffectTracker(writer, self.stacks, sockets, guard), DomTracker(writer)
        reporting = self.tools, self.calls, effects, self.dom, self.actions, self.stacks, self.pending
        self.reports = {
            kind: handler
            for each in (*reporting, self.seeds, self._turns, sockets)
            for kind, handler in each.reports.items()
        }
        self._handlers: dict[str, list[Handler]] = {}
        own: Handlers = {
            "Runtime.bindingCalled": self._binding_called,
            "Page.frameStartedNavigating": self._keep_async_stacks,
            "Page.frameNavigated": self._watch_new_document,
            "Debugger.paused": self._hook_worker,
            "Inspector.targetCrashed": self._crashed,
            "Inspector.targetReloadedAfterCrash": self._restarted,
        }
        trackers = (
            sockets, ConsoleTracker(writer, self.stacks), self.dialogs,
            self.tools, self.frames, self.calls, self.network, effects,
        )  # fmt: skip
        for events in (own, *(tracker.events for tracker in trackers)):
            for method, handler in events.items():
                self.listen(method, handler)

    def listen(self, method: str, handler: Handler) -> None:
        self._handlers.setdefault(method, []).append(handler)

    def arm(self, target: Target, *, opener: str | None = None) -> None:
        """Send every command without waiting: a paused target may answer only once it runs."""
        self.targets[target.id] = self.frames.owners[target.id] = target
        self.writer.write(TargetOpened(target=target.id, type=target.type, url=target.url, opener=opener))
        if opener and target.type == "page":
            self.openers[target.id] = opener
        post = target.post
        post("Network.enable", ENABLE_NETWORK, None)
        if target.has_frames:
            post("Page.enable", {}, None)
            post("Page.getFrameTree", {}, partial(self.frames.seed, target))
        post("Runtime.enable", {}, partial(self._answered, target))
        self._keep_async_stacks(target)
        post("Inspector.enable", {}, None)
        if not target.has_frames:
            (self._hook_worker if target.was_running else self._hook_worker_at_start)(target)
            return
        post("WebMCP.enable", {}, partial(self._webmcp_enabled, target))
        post("DOMStorage.enable", {}, None)
        post("Runtime.addBinding", {"name": _BINDING, "executionContextName": WORLD}, None)
        for script in (
            {"source": self._hooks},
            {"source": self._dom_script, "worldName": WORLD},
        ):
            post("Page.addScriptToEvaluateOnNewDocument", {**script, "runImmediately": True}, None)
        self.prelude.add_to(target)
        self._zone.ask(target)
        if target.was_running:
            post("Page.getResourceTree", {}, partial(keep_assets, self.writer, self.network.bodies, target))

    def handle(self, target: Target, method: str, params: Params) -> None:
        if method == "Runtime.consoleAPICalled" and (report := _hook_report(params)) is not None:
            self.guarded(method, self._hook_called, target, params, report)
            return
        for handler in self._handlers.get(method, ()):
            self.guarded(method, handler, target, params)

    def guarded(self, what: str, work: Callable[..., object], *arguments: object) -> None:
        """A fault of ours costs one event and leaves a gap. It must not end the recording."""
        try:
            work(*arguments)
        except Exception as error:
            logger.debug("could not record %s", what, exc_info=True)
            self._warn(reason := f"could not record {what} ({type(error).__name__})")
            self.writer.missed(_PAGE_SUBJECTS, reason)

    def closed(self, target: Target) -> None:
        del self.targets[target.id]
        self.tools.target_closed(target)
        self._sockets.wrap_up(target)
        if target.type == "page":
            self.network.wrap_up(target.tab)
        self.writer.write(TargetClosed(target=target.id, crashed=target.crashed))

    def missed(self, target: Target, reason: str) -> None:
        self.writer.missed(_subjects_of(target), reason, target.tab or None)

    def unresponsive(self, target: Target) -> None:
        target.unresponsive = True
        if not target.answering:
            reason = f"a {target.type} never answered the recorder"
            self.writer.write(Gap(subjects=_subjects_of(target), reason=reason, tab=target.tab or None))
        elif target.has_frames:
            now, reason = self.writer.now(), "the page was too busy to report its last changes"
            self.writer.write(Gap(at=now, subjects=["dom"], reason=reason, tab=target.tab))

    def flush_target(self, target: Target, then: Callable[[], None], *, page: bool = True) -> None:
        """Have the page send what it holds back. All earlier events have arrived when `then` runs."""
        if page:
            self._in_our_world(target, "cdprecorderSync()")
            target.evaluate_in_frames(hook_call("sendTurns"))
        target.evaluate("0", then=lambda _: then())

    def sync_target(self, target: Target, then: Callable[[], None]) -> None:
        """As `flush_target`, without a look at every element."""
        self._in_our_world(target, "cdprecorderSync.lightly()")
        target.evaluate_in_frames(hook_call("sendTurns"))
        target.evaluate("0", then=lambda _: then())

    def wrap_up(self) -> None:
        """No more events will come."""
        self.network.bodies.give_up()
        self.tools.wrap_up()
        self.actions.tick(last=True)
        for target in self.targets.values():
            self._sockets.wrap_up(target)

    def tick(self) -> None:
        self.actions.tick()
        self.network.record_unannounced(self.writer.now())
        self.network.bodies.pump()

    def saw_leaving(self, paused: Params) -> None:
        """A request is leaving the browser. It may be another client's."""
        if target := self.frames.owners.get(paused["frameId"]):
            self.network.saw_leaving(Sighting(self.writer.now(), target, paused))

    def release_pages(self, targets: list[Target]) -> None:
        """Tabs can outlive the recording, and should not go on working for it."""
        for target in targets:
            self._in_our_world(target, "cdprecorderSync.stop()")
            target.evaluate_in_frames(hook_call("stopSeeding"))
            target.evaluate_in_frames(hook_call("sendTurns"))

    def _in_our_world(self, target: Target, expression: str) -> None:
        for context in target.our_contexts.values():
            target.evaluate(expression, context)

    def _keep_async_stacks(self, target: Target, _: Params | None = None) -> None:
        """A new process forgets this. Chrome holds what is sent during a navigation for the document that it brings."""
        target.post("Runtime.setAsyncCallStackDepth", {"maxDepth": ASYNC_DEPTH}, None)

    def _watch_new_document(self, target: Target, params: Params) -> None:
        self._keep_async_stacks(target)  # in case the navigation had ended before Chrome got the first
        # If a frame's first, blank document hands its window on, Chrome runs no script for the next one.
        if context := target.our_contexts.get(params["frame"]["id"]):
            target.evaluate(self._dom_script, context)

    def _hook_worker_at_start(self, target: Target) -> None:
        """A worker gets `caches` and other globals only as its script is about to run, so stop it there."""
        target.post("Debugger.enable", {}, None)
        target.post("Debugger.setSkipAllPauses", {"skip": False}, None)
        target.post(
            "Debugger.setInstrumentationBreakpoint", {"instrumentation": "beforeScriptExecution"}, None
        )

    def _hook_worker(self, target: Target, _: Params | None = None) -> None:
        target.evaluate(self._hooks)
        self.prelude.add_to(target)
        # A debugger slows WebAssembly. But turning it off forgets async stacks, which timers are told apart by.
        if self._timers:
            target.post("Debugger.setSkipAllPauses", {"skip": True}, None)
            target.post("Debugger.resume", {}, None)
        else:
            target.post("Debugger.disable", {}, None)
            self._keep_async_stacks(target)

    def _answered(self, target: Target, _: Params | None) -> None:
        target.answering = True

    def _webmcp_enabled(self, target: Target, reply: Params | None) -> None:
        def unless_gone(alive: Params | None) -> None:
            if alive is not None:
                self.tools.webmcp_is_off()

        if reply is None:
            target.evaluate("0", then=unless_gone)

    def _crashed(self, target: Target, _: Params) -> None:
        # For a worker this only means that it has stopped.
        if target.has_frames:
            target.crashed = True
            self.crashed_tabs.add(target.id)
            self.missed(target, f"a {'tab' if target.type == 'page' else 'frame'} crashed")

    def _restarted(self, target: Target, _: Params) -> None:
        target.crashed = False
        self.crashed_tabs.discard(target.id)
        if not target.has_frames:
            self._hook_worker_at_start(target)
            target.post("Runtime.runIfWaitingForDebugger", {}, None)

    def _hook_called(self, target: Target, params: Params, text: str) -> None:
        if target.answering:
            for report in _parse(text):
                told = {"time": params.get("timestamp"), **report, "stackTrace": params.get("stackTrace")}
                self._report(target, report["report"], told, params)

    def _binding_called(self, target: Target, params: Params) -> None:
        if params["name"] == _BINDING:
            report = _parse(params["payload"])
            arrived = self.writer.now()
            self._report(target, "dom" if "dom" in report else "action", report, params)
            if "time" in report:
                self._turns.heard(target, report["time"], arrived)

    def _report(self, target: Target, kind: str, report: Params, event: Params) -> None:
        context = event["executionContextId"]
        report |= {"frameId": target.frame_of_context.get(context, target.id), "contextId": context}
        self.reports[kind](target, report)


def _subjects_of(target: Target) -> list[Subject]:
    return list(_PAGE_SUBJECTS if target.has_frames else _WORKER_SUBJECTS)


def _hook_report(params: Params) -> str | None:
    text = params["args"][0].get("value") if params.get("args") else None
    return text[len(HOOK_MARK) :] if isinstance(text, str) and text.startswith(HOOK_MARK) else None


def _parse(text: str) -> Json:
    if "\\ud" in text:
        text = _LONE_SURROGATE.sub(lambda found: "\ufffd" if found[1] else found[0], text)
    return json.loads(text)
