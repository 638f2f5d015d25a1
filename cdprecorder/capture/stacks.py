"""Reading Chrome's stack traces for the name that `tool_hooks.js` gives to each call."""

from collections.abc import Iterator

from cdprecorder.cdp import Params
from replay.cassette.records import Stack

HOOKS_URL = "cdprecorder://hooks.js"
ASYNC_DEPTH = 32  # parents that Chrome is asked to keep
_TIMERS = frozenset({"setTimeout", "setInterval", "requestAnimationFrame", "requestIdleCallback"})

CodePlace = tuple[tuple[str, int, int], ...]


def _segments(trace: Params | None) -> Iterator[Params]:
    while trace:
        yield trace
        trace = trace.get("parent")


def page_frame(trace: Params | None) -> Params | None:
    """The innermost frame that is the page's own code."""
    frames = (frame for segment in _segments(trace) for frame in segment.get("callFrames", ()))
    return next((frame for frame in frames if frame.get("url") not in ("", HOOKS_URL)), None)


def place_of(trace: Params | None) -> CodePlace:
    """Where in the page's code a trace was taken, without its async parents."""
    frames = (frame for frame in (trace or {}).get("callFrames", ()) if frame.get("url") != HOOKS_URL)
    return tuple((frame["scriptId"], frame["lineNumber"], frame["columnNumber"]) for frame in frames)


class Stacks:
    def __init__(self) -> None:
        self.call_of_mark: dict[str, int] = {}

    def read(self, trace: Params | None) -> Stack | None:
        if not trace:
            return None
        timer, outermost, segments = False, {}, list(_segments(trace))
        for segment in segments:
            timer = timer or segment.get("description") in _TIMERS
            for frame in segment.get("callFrames", ()):
                outermost = frame
                if call := self.call_of_mark.get(frame.get("functionName")):
                    return Stack(call, timer)
        cut = len(segments) > ASYNC_DEPTH
        return Stack(
            None, timer, deferred="parent" in trace, evaluated=outermost.get("url") == "" and not cut, cut=cut
        )
