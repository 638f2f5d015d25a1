"""The timers that the agent's steps have set, and that are still to run."""

from collections import Counter
from typing import NamedTuple

from cdprecorder.capture.page_scripts import hook_call
from cdprecorder.capture.sink import Sink
from cdprecorder.capture.stacks import CodePlace, Stacks, page_frame, place_of
from cdprecorder.capture.target import Handlers, Target
from cdprecorder.cdp import Params
from replay.cassette.records import Gap

_TURNS = 2  # of a timer that keeps coming back, after which we have seen what it does


class _Timer(NamedTuple):
    tab: str
    place: CodePlace
    source: str
    set_at: float
    due: float
    by_call: bool
    by_loading: bool  # its page has had no step since it began to load


class PendingWork:
    def __init__(self, writer: Sink, stacks: Stacks) -> None:
        self._writer, self._stacks = writer, stacks
        self._timers: list[_Timer] = []
        self._turns: Counter[CodePlace] = Counter()
        self.reports: Handlers = {"pending": self._reported}

    def ask(self, targets: list[Target]) -> None:
        """The answers have come once the targets have been flushed."""
        now = self._writer.now()
        self._turns.update({timer.place for timer in self._timers if timer.due <= now})
        self._timers = []
        for target in targets:
            target.evaluate_in_frames(hook_call("pending"))

    def next_due(self, deadline: float) -> float | None:
        """When the next timer runs that is worth waiting for."""
        awaited = (timer.due for timer in self._timers if self._turns[timer.place] < _TURNS)
        return min((due for due in awaited if due <= deadline), default=None)

    def leave_gaps(self) -> None:
        left = {
            (timer.tab, timer.source): timer
            for timer in self._timers
            if timer.by_call or not (self._turns[timer.place] or timer.by_loading)
        }
        now, self._timers = self._writer.now(), []
        self._turns.clear()
        for timer in left.values():
            script, left_seconds = timer.source.rpartition("/")[2] or "the page", max(timer.due - now, 0)
            reason = f"a timer that {script} set at {timer.set_at:.1f} s had {left_seconds:.1f} s to go"
            self._writer.write(
                Gap(
                    at=now,
                    until=now,
                    subjects=["network", "effects"],
                    reason=reason,
                    tab=timer.tab or None,
                    cause="pending_work",
                    source=timer.source,
                )
            )

    def _reported(self, target: Target, report: Params) -> None:
        stacks, trace = self._stacks, (report["stackTrace"] or {}).get("parent")
        while trace and not place_of(trace):  # each time that we ask adds a step of our own
            trace = trace.get("parent")
        stacks.clock.heard(report["time"])
        stack, place, set_at = stacks.read(trace), place_of(trace), stacks.clock.ours(report["set"])
        by_call = bool(stack and (stack.call or 0) > stacks.last_setup_call)
        began = stack.began if stack and stack.timer else set_at
        if by_call or (began is not None and began >= stacks.first_step and place not in stacks.own_places):
            source = (page_frame(trace) or {}).get("url", "").partition("?")[0]
            by_loading = target.has_frames and stacks.last_step < stacks.clock.ours(report["loaded"])
            due = self._writer.now() + report["left"] / 1000
            self._timers.append(_Timer(target.tab, place, source, set_at, due, by_call, by_loading))
