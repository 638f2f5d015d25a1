"""What the agent's steps have left to come: timers that are still to run, and answers to requests."""

from collections import Counter
from typing import NamedTuple

from cdprecorder.capture.exchange import Exchange
from cdprecorder.capture.network import NetworkTracker
from cdprecorder.capture.page_scripts import hook_call
from cdprecorder.capture.sink import Sink
from cdprecorder.capture.stacks import CodePlace, Stacks, page_frame, place_of
from cdprecorder.capture.target import Handlers, Target
from cdprecorder.plumbing.cdp import Params
from replay.cassette.records import Gap

_TURNS = 2  # of a timer that a page has run since it loaded, after which we have seen what it does
_ANSWER_SECONDS = 5.0  # a request that has waited longer is a long poll, or hangs


class _Timer(NamedTuple):
    tab: str
    place: CodePlace
    source: str
    set_at: float
    began: float  # the chain of timers that it is the latest of
    due: float
    by_loading: bool  # no step came between its page's loading and its beginning


class PendingWork:
    def __init__(self, writer: Sink, stacks: Stacks, network: NetworkTracker) -> None:
        self._writer, self._stacks, self._network = writer, stacks, network
        self._targets: list[Target] = []
        self._timers: list[_Timer] = []
        self._turns: Counter[tuple[str, CodePlace]] = Counter()  # by tab
        self.reports: Handlers = {"pending": self._reported}

    def ask(self, targets: list[Target]) -> None:
        """The answers have come once the targets have been flushed."""
        now = self._writer.now()
        # A step's own timer may be counting down to something, so its turns show nothing.
        ran = (timer for timer in self._timers if timer.by_loading and timer.due <= now)
        self._turns.update({(timer.tab, timer.place) for timer in ran})
        self._targets, self._timers = targets, []
        for target in targets:
            target.evaluate_in_frames(hook_call("pending"))

    def next_due(self, deadline: float) -> float | None:
        """When it is next worth asking, if any work can still be done by `deadline`."""
        now = self._writer.now()
        awaited = [timer.due for timer in self._timers if self._turns_of(timer) < _TURNS]
        awaited += [now for request in self._requests() if now < request.sent + _ANSWER_SECONDS]
        return min((due for due in awaited if due <= deadline), default=None)

    def _turns_of(self, timer: _Timer) -> int:
        return self._turns[timer.tab, timer.place] if timer.by_loading else 0

    def _requests(self) -> list[Exchange]:
        return list(self._network.unanswered(self._targets))

    def leave_gaps(self) -> None:
        now = self._writer.now()
        left: dict[tuple[str, str], tuple[float, str]] = {}
        for timer in sorted(self._timers, key=lambda timer: timer.began):
            if not self._turns_of(timer):
                script, seconds = timer.source.rpartition("/")[2] or "the page", max(timer.due - now, 0)
                reason = f"a timer that {script} set at {timer.set_at:.1f} s had {seconds:.1f} s to go"
                left[timer.tab, timer.source] = timer.began, reason
        for request in self._requests():
            reason = f"request:{request.hops[-1]} had no answer yet"
            left[request.target.tab, request.url.partition("?")[0]] = request.sent, reason
        self._targets, self._timers = [], []
        for (tab, source), (began, reason) in left.items():
            self._writer.write(
                Gap(
                    at=began,
                    until=now,
                    subjects=["network", "effects"],
                    reason=reason,
                    tab=tab or None,
                    cause="pending_work",
                    source=source,
                )
            )

    def _reported(self, target: Target, report: Params) -> None:
        stacks, trace = self._stacks, (report["stackTrace"] or {}).get("parent")
        while trace and not place_of(trace):  # each time that we ask adds a step of our own
            trace = trace.get("parent")
        stacks.clock.heard(report["time"])
        stack, place, set_at = stacks.read(trace), place_of(trace), stacks.clock.ours(report["set"])
        began = stack.began if stack and stack.timer else set_at
        if stack and stack.cut and "chain" in report:
            began = stacks.clock.ours(report["chain"])
        if began is not None:
            # What follows an `await` has no stack that leads back to where its loop began.
            began = min(began, stacks.first_slept.get(place, began))
        if stack and (stack.call or 0) > stacks.last_setup_call:
            began, by_loading = self._writer.now(), False  # we may have heard of the call after `set_at`
        elif began is not None and began >= stacks.first_step:
            loaded = stacks.clock.ours(report["loaded"])
            by_loading = not stacks.had_a_step(loaded, began)
        else:
            return
        source = (page_frame(trace) or {}).get("url", "").partition("?")[0]
        due = self._writer.now() + report["left"] / 1000
        self._timers.append(_Timer(target.tab, place, source, set_at, began, due, by_loading))
