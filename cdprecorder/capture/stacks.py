"""Reading Chrome's stack traces for the names that the page hooks give to each call and each timer."""

import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from cdprecorder.capture.browser_clock import BrowserClock
from cdprecorder.capture.target import Handlers, Target
from cdprecorder.plumbing.cdp import Params
from replay.cassette.records import Stack

HOOKS_URL = "cdprecorder://hooks.js"
ASYNC_DEPTH = 32  # parents that Chrome is asked to keep
_TIMER_MARK = "cdprecorder_timer_"  # followed by the browser's time when it was set
_TIMERS = frozenset({"setTimeout", "setInterval"})
_FRAMES = frozenset({"requestAnimationFrame", "requestIdleCallback"})
# How soon code goes on once the timer or the response that it awaited has come.
_AFTER_TIMER_SECONDS, _AFTER_RESPONSE_SECONDS = 0.008, 0.03
_LONGEST_WAKING_SECONDS = 1.0  # in case the page never says that it has rested


CodePlace = tuple[tuple[str, int, int], ...]


class _Resumed(NamedTuple):
    """Chrome's stack does not lead through `await` to what was awaited."""

    until: float
    functions: set[tuple[str, str]]
    stack: Stack


def _segments(trace: Params | None) -> Iterator[Params]:
    while trace:
        yield trace
        trace = trace.get("parent")


def _own_frames(segment: Params | None) -> list[Params]:
    return [frame for frame in (segment or {}).get("callFrames", ()) if frame.get("url") != HOOKS_URL]


def _function(frame: Params) -> tuple[str, str]:
    return frame.get("scriptId", ""), frame.get("functionName", "")


def page_frame(trace: Params | None) -> Params | None:
    """The innermost frame that is the page's own code."""
    return next((frame for each in _segments(trace) for frame in _own_frames(each) if frame.get("url")), None)


def place_of(trace: Params | None) -> CodePlace:
    """Where in the page's code a trace was taken, without its async parents."""
    return tuple(
        (frame["scriptId"], frame["lineNumber"], frame["columnNumber"]) for frame in _own_frames(trace)
    )


class Stacks:
    def __init__(self, clock: BrowserClock) -> None:
        self.clock = clock
        self.call_of_mark: dict[str, int] = {}
        self.first_step = math.inf
        self._steps: list[float] = []
        self.last_setup_call = 0
        self.first_slept: dict[CodePlace, float] = {}  # when each place in the code first began a sleep
        self._resumed: deque[_Resumed] = deque(maxlen=8)
        # Between these two reports nothing else can run, however long a busy machine takes over it.
        self._waking: dict[Target, _Resumed] = {}
        self.reports: Handlers = {"woke": self._woke, "rested": self._rested}

    def step_begins(self, at: float) -> None:
        self.first_step = min(self.first_step, at)
        self._steps.append(at)

    def had_a_step(self, after: float, until: float) -> bool:
        return any(after <= at <= until for at in self._steps)

    @property
    def has_steps(self) -> bool:
        return self.first_step < math.inf

    def forget_steps(self) -> None:
        """Those so far were the set-up's."""
        self.first_step, self.last_setup_call = math.inf, max(self.call_of_mark.values(), default=0)

    def new_work_begins(self) -> None:
        """What runs next is not the rest of something older."""
        self._resumed.clear()

    def answered(self, trace: Params | None, stack: Stack | None, at: float) -> None:
        """A request that was sent from there has its response."""
        if trace and stack and not stack.timer and (stack.began or 0) >= self.first_step:
            functions = set(map(_function, _own_frames(trace)))
            self._resumed.append(_Resumed(at + _AFTER_RESPONSE_SECONDS, functions, stack))

    def _woke(self, target: Target, report: Params) -> None:
        trace, at = report["stackTrace"] or {}, self.clock.heard(report["time"])
        if stack := self.read(trace, report["time"]):
            functions = set(map(_function, _own_frames(trace.get("parent"))))
            self._resumed.append(_Resumed(at + _AFTER_TIMER_SECONDS, functions, stack))
            self._waking[target] = _Resumed(at + _LONGEST_WAKING_SECONDS, functions, stack)
            place, began = place_of(trace.get("parent")), self.clock.ours(report.get("set") or report["time"])
            # A loop's later turns lack the callers that its first one had. No stack at all is no place.
            for depth in range(max(min(len(place), 2), 1), len(place) + 1):
                self.first_slept.setdefault(place[:depth], began)

    def _rested(self, target: Target, _: Params) -> None:
        self._waking.pop(target, None)

    def read(self, trace: Params | None, time: float | None = None) -> Stack | None:
        """`time` is the browser's, in milliseconds, when the trace was taken."""
        if not trace:
            return None
        segments = list(_segments(trace))
        waits = {segment.get("description") for segment in segments}
        names = [frame.get("functionName", "") for each in segments for frame in each.get("callFrames", ())]
        marks = [name for name in names if name.startswith(_TIMER_MARK)]
        timer = bool(marks) or not waits.isdisjoint(_TIMERS | _FRAMES)
        repeats = len(set(marks)) > 1 or "setInterval" in waits
        if call := next(filter(None, map(self.call_of_mark.get, names)), None):
            return Stack(call, timer, repeats=repeats)
        now = self.clock.heard(time) if time else None
        if len(segments) > ASYNC_DEPTH:
            return Stack(None, timer, deferred=True, cut=True)
        roots = [frames[-1] for frames in map(_own_frames, segments) if frames]
        # Puppeteer names the scripts that it runs. A timer that predates our hooks has no mark.
        evaluated = bool(roots) and (roots[-1].get("url") or "pptr:").startswith("pptr:")
        began = now if waits.isdisjoint(_TIMERS) else None
        if marks:
            began = self.clock.ours(float(marks[-1].removeprefix(_TIMER_MARK)))
        elif now and (resumed := self._awaited(roots[:2], now)):
            return msgspec.structs.replace(resumed, deferred=True, evaluated=evaluated)
        return Stack(
            None, timer, deferred="parent" in trace, evaluated=evaluated, repeats=repeats, began=began
        )

    def _awaited(self, roots: list[Params], now: float) -> Stack | None:
        """A bundle's nameless functions all look alike, so a timer that has rested gives way to a response."""
        functions = set(map(_function, roots))
        earlier = sorted(self._resumed, key=lambda each: (each.stack.timer, -each.until))
        recent = (
            each
            for each in [*self._waking.values(), *earlier]
            if now <= each.until and functions & each.functions
        )
        return next((each.stack for each in recent), None)
