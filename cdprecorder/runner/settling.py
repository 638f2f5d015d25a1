"""Waiting until a page has done what may change its tools, so that an agent is not offered stale ones."""

import asyncio
from collections.abc import Hashable
from typing import NamedTuple

from cdprecorder.capture.capture import Capture
from cdprecorder.capture.exchange import Exchange
from cdprecorder.capture.page_scripts import hook_call
from cdprecorder.capture.target import Target
from cdprecorder.plumbing.cdp import Params
from cdprecorder.plumbing.event_loop import until

_MOST_SECONDS = 3.0
# A longer timer tends to hide a toast or end a session. A page that is changing its route gets more patience.
_TIMER_SECONDS, _TIMER_SECONDS_ON_THE_MOVE = 1.0, 2.5
_REPEATS_SECONDS = 0.5  # a timer that keeps coming back for longer is a poller's
_BODY_SECONDS = 0.1  # a stream, or a body that nobody reads, may never end
_QUIET_SECONDS = 0.02
_DATA, _CODE = ("Fetch", "XHR"), ("Script", "Stylesheet", "Document")


class _Work(NamedTuple):
    kind: Hashable  # shared by the turns of a poller
    due: float
    turn: float | None = None  # when this timer was set
    repeats: bool = False


class Settling:
    def __init__(self, capture: Capture) -> None:
        self._capture, self._now = capture, capture.writer.now
        self._habits: set[Hashable] = set()  # kinds of work that never end, and are not waited for again
        self._moved = -1.0
        for event in ("Page.frameNavigated", "Page.navigatedWithinDocument"):
            capture.listen(event, self._move)

    def _move(self, *_: object) -> None:
        self._moved = self._now()

    async def wait(self, since: float | None) -> None:
        """For the work begun after `since`, or by the loading of the page. A quiet page costs one round trip."""
        capture, deadline = self._capture, self._now() + _MOST_SECONDS
        first: dict[Hashable, float] = {}  # when each kind was first found
        awaited: list[_Work] = []
        while self._now() < deadline:
            was_busy, asked = bool(awaited), self._now()
            reports = await self._ask(deadline)
            changed = max(capture.tools.last_change, self._moved)
            moving = since is not None and max(capture.tools.last_removal, self._moved) >= since
            found = [*self._in_pages(reports, since or 0, moving), *self._requests(since or 0)]
            found += [_Work(("loading", frame), asked) for frame in capture.frames.loading]
            awaited = [
                work for work in found if self._is_awaited(work, first.setdefault(work.kind, self._now()))
            ]
            if not (awaited or was_busy or asked < changed + _QUIET_SECONDS):
                return
            await self._pause(awaited, deadline)
        self._habits.update(work.kind for work in awaited)

    async def _pause(self, awaited: list[_Work], deadline: float) -> None:
        due = min((work.due for work in awaited), default=0)
        # A timer may be cleared long before it is due.
        wake = min(max(due, self._now() + _QUIET_SECONDS), self._now() + _BODY_SECONDS, deadline)
        await asyncio.sleep(wake - self._now())

    def _is_awaited(self, work: _Work, first_found: float) -> bool:
        is_back = work.repeats or (work.turn or 0) > first_found + _QUIET_SECONDS
        if is_back and work.due > first_found + _REPEATS_SECONDS:
            self._habits.add(work.kind)
        return work.kind not in self._habits

    async def _ask(self, deadline: float) -> list[Params]:
        """Each frame answers once it has run the tasks and drawn the frames that are waiting."""
        replies: list[Params | None] = []
        frames: list[tuple[Target, int]] = [
            (target, context)
            for target in self._capture.targets.values()
            if not (target.crashed or target.unresponsive)
            for context in target.page_contexts.values()
            if context in target.frame_of_context
        ]
        for target, context in frames:
            target.evaluate(
                hook_call("upcoming"), context, replies.append, awaitPromise=True, returnByValue=True
            )
        await until(lambda: len(replies) == len(frames), deadline - self._now())
        return [value for reply in replies if reply and (value := reply["result"].get("value"))]

    def _in_pages(self, reports: list[Params], since: float, moving: bool) -> list[_Work]:
        now, longest = self._now(), _TIMER_SECONDS_ON_THE_MOVE if moving else _TIMER_SECONDS
        found = [
            _Work(
                (timer["code"], timer["wait"]),
                now + timer["left"] / 1000,
                now - timer["age"] / 1000,
                timer["repeats"],
            )
            for report in reports
            for timer in report["timers"]
            if timer["wait"] / 1000 <= longest and now - timer["age"] / 1000 >= since
        ]
        if any(report["toolsAwaited"] for report in reports):
            found.append(_Work("tools", now))
        # A view may be mounted only once the old one has faded out.
        if moving and any(
            0 < left / 1000 <= _TIMER_SECONDS for report in reports for left in report["animations"]
        ):
            found.append(_Work("animation", now))
        return found

    def _requests(self, since: float) -> list[_Work]:
        now = self._now()

        def is_coming(each: Exchange) -> bool:
            is_stream = each.mime == "text/event-stream"
            is_arriving = each.status is None or (now < each.last_heard + _BODY_SECONDS and not is_stream)
            return each.type in _CODE or (each.type in _DATA and is_arriving)

        def work(each: Exchange) -> _Work:
            if each.stack and each.stack.call and not each.stack.timer:  # a tool's own is no poller's
                return _Work(each.hops[0], now)
            return _Work((each.method, each.url.partition("?")[0]), now)

        open_ones = self._capture.network.open.values()
        return [work(each) for each in open_ones if each.hops and each.sent >= since and is_coming(each)]
