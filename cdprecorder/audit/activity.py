"""Waiting for what a page has yet to do: its timers, and the answers to its requests."""

import asyncio
import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from cdprecorder.capture.page_scripts import hook_call
from cdprecorder.capture.stacks import CodePlace, place_of
from cdprecorder.capture.target import Target
from cdprecorder.capture.tools import Offered
from cdprecorder.plumbing.cdp import Params
from cdprecorder.plumbing.event_loop import until
from cdprecorder.recording.recording import Recording
from replay.trial.audit import LEAP_SECONDS

# A call's timers get this long to come by themselves, since some look at the clock. Later ones are run early.
_PATIENCE_SECONDS = 2.0
_MOST_HURRIED_ROUNDS = 30
# The page's own timers are run early only up to this delay. Longer ones tend to end a session.
_LONGEST_OLDER_TIMER = 30.0
_STEP_SECONDS = 1.0
_WORKER_START_SECONDS = 0.3
_AWAITED = frozenset({"Fetch", "XHR", "Script", "Document"})

_Key = tuple[Target, int, int]  # with the context and the page's id for the timer


@dataclass(eq=False)
class _Timer:
    key: _Key
    delay: float
    due: float
    own: bool  # the call's


class Activity:
    def __init__(self, recording: Recording) -> None:
        assert recording.capture
        self._recording, self._capture = recording, recording.capture
        self._now = self._capture.writer.now
        self._timers: dict[_Key, _Timer] = {}
        self._requests: dict[str, bool] = {}  # those without an answer, and whether each is the call's
        self._bodies: set[str] = set()  # of the call's requests, still arriving
        self._places: set[CodePlace] = set()  # from which the call has set timers or sent requests
        self._calling = False
        self._last = 0.0
        self._workers_made = self._workers_running = 0
        self._capture.reports |= {
            "timer": self._timer_set,
            "timerOver": self._timer_over,
            "workerMade": self._worker_made,
        }
        self._capture.listen("Inspector.workerScriptLoaded", self._worker_running)
        self._capture.listen("Network.requestWillBeSent", self._sent)
        self._capture.listen("Runtime.executionContextCreated", self._context_created)
        self._capture.listen("Network.responseReceived", self._answered)
        for event in ("Network.loadingFinished", "Network.loadingFailed"):
            self._capture.listen(event, self._loaded)

    async def run_older_timers(self, rounds: int) -> None:
        """Have the page do now what it would do by itself in a while."""
        for _ in range(rounds):
            await self.requests_answered()
            older = [t for t in self._timers.values() if not t.own and t.delay <= _LONGEST_OLDER_TIMER]
            if not older:
                return
            await self._hurry(older)
        await self.requests_answered()

    async def requests_answered(self) -> None:
        """One that takes long, such as a long poll, is not waited for again."""
        deadline = self._now() + _STEP_SECONDS
        while self._requests and await until(lambda: not self._requests, deadline - self._now()):
            await self._recording.flush()
            if self._now() > deadline:
                break
        self._requests = {key: own for key, own in self._requests.items() if own}

    async def workers_started(self) -> None:
        if self._workers_made:
            await until(lambda: self._workers_running >= self._workers_made, _STEP_SECONDS)
            await self._recording.flush()

    async def drawn(self, tool: Offered) -> None:
        """Wait for the animation frames that the page has asked for."""
        await self._await_hook("drawn", tool)

    async def _await_hook(self, name: str, tool: Offered) -> None:
        replied = asyncio.Event()
        context = tool.target.page_contexts.get(tool.frame)
        tool.target.evaluate(hook_call(name), context, lambda _: replied.set(), awaitPromise=True)
        with suppress(TimeoutError):
            await asyncio.wait_for(replied.wait(), _STEP_SECONDS)

    def call_begins(self) -> None:
        self._calling = True

    async def call_is_over(self, tool: Offered | None, quiet: float, seconds: float) -> bool:
        """Wait for all that the call has set going. False if some of it was still going after `seconds`."""
        self._touch()
        patience = self._now() + _PATIENCE_SECONDS
        deadline, rounds, older_have_run = patience + seconds + quiet, 0, False
        leapt = False
        while await until(lambda: not any(self._requests.values()), deadline - self._now()):
            # A stream, or a body that nobody reads, may never end.
            await until(lambda: not self._bodies, max(patience - self._now(), 0))
            await self._recording.flush()
            own = [timer for timer in self._timers.values() if timer.own]
            due = min((timer.due for timer in own), default=math.inf)
            if self._now() > deadline:
                break
            if any(self._requests.values()):
                continue
            if (
                wait := min(due if due < patience else self._last + quiet, patience + quiet) - self._now()
            ) > 0:
                await asyncio.sleep(min(wait, quiet or wait))
            elif own and rounds < _MOST_HURRIED_ROUNDS:
                rounds += self._now() > patience or due > patience
                await self._hurry(
                    timer for timer in own if timer.due <= max(due, self._now()) or due > patience
                )
                self._last = min(self._last, self._now() - quiet)
            elif not older_have_run:  # one of them may drain a queue that the call has added to
                older_have_run = True
                if tool:
                    await self._await_hook("animated", tool)
                await self.run_older_timers(1)
            elif not leapt and self._timers:  # or only once the queue is old enough
                leapt = True
                for target, context in {timer.key[:2] for timer in self._timers.values()}:
                    target.evaluate(hook_call("leap", LEAP_SECONDS * 1000), context)
                await self.run_older_timers(1)
            else:
                return not own
        return False

    async def _hurry(self, timers: Iterable[_Timer]) -> None:
        def replied(timer: _Timer, reply: Params | None) -> None:
            if not (reply and reply["result"].get("value")) and self._is_pending(timer):
                del self._timers[timer.key]  # its frame or worker has gone

        hurried = sorted(timers, key=lambda timer: timer.due)
        for timer in hurried:
            target, context, number = timer.key
            target.evaluate(hook_call("hurry", number), context, partial(replied, timer))
        await until(lambda: not any(map(self._is_pending, hurried)), _STEP_SECONDS)
        await self._recording.flush()

    def _is_pending(self, timer: _Timer) -> bool:
        return self._timers.get(timer.key) is timer

    def _is_the_calls(self, trace: Params | None) -> bool:
        stack = self._capture.stacks.read(trace)
        # The calls that led to the tool are as the loading of the page.
        by_the_call = stack and (stack.call or 0) > self._capture.stacks.last_setup_call
        if by_the_call and self._calling:
            self._places.add(place_of(trace))
        # Chrome cuts a long chain of timers off from the call, but the chain goes on from the same place.
        older = stack and stack.timer and not by_the_call and place_of(trace) not in self._places
        return self._calling and not older

    def _touch(self, ahead: float = 0) -> None:
        self._last = max(self._last, self._now() + ahead)

    def _timer_set(self, target: Target, report: Params) -> None:
        key, delay = (target, report["contextId"], int(report["id"])), report["delay"] / 1000
        self._timers[key] = _Timer(key, delay, self._now() + delay, self._is_the_calls(report["stackTrace"]))

    def _timer_over(self, target: Target, report: Params) -> None:
        timer = self._timers.pop((target, report["contextId"], int(report["id"])), None)
        if timer and timer.own:
            self._touch()

    def _sent(self, _: Target, params: Params) -> None:
        if params.get("type") in _AWAITED and params["request"]["url"].startswith("http"):
            self._requests[params["requestId"]] = self._is_the_calls(params.get("initiator", {}).get("stack"))

    def _answered(self, _: Target, params: Params) -> None:
        if self._requests.pop(params["requestId"], False):
            self._bodies.add(params["requestId"])
            self._touch()

    def _loaded(self, target: Target, params: Params) -> None:
        self._answered(target, params)
        if params["requestId"] in self._bodies:
            self._bodies.remove(params["requestId"])
            self._touch()

    def _worker_made(self, *_: object) -> None:
        self._workers_made += 1

    def _worker_running(self, target: Target, _: Params) -> None:
        self._workers_running += target.type != "service_worker"

    def _context_created(self, target: Target, _: Params) -> None:
        if self._calling and not target.has_frames:
            self._touch(_WORKER_START_SECONDS)
