"""The page's timers and animation frames, and whether each had run before a step in the recording."""

import asyncio
import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from cdprecorder.capture.page_scripts import hook_call
from cdprecorder.capture.target import Target
from cdprecorder.playback.steps.hands import Hands, ask
from cdprecorder.playback.steps.recorded_turns import RecordedTurns
from cdprecorder.plumbing.cdp import Params
from replay.trial.steps import Step, end_of, time_of
from replay.trial.trial import Trial

_SHORT_SECONDS = 0.75  # an animation or a debounce; a longer timer may be an autosave
_LONGEST_SECONDS = 5.0  # to wait for a longer one would be to wait out the recorded pause
_LATENESS_SECONDS = 0.25  # with which a busy page may set a short timer
_OVERDUE_SECONDS = 1.0  # Chrome draws no frames for a document that is out of sight
_HELD_SECONDS = 0.5  # at least, so that the step comes first
_POLL_SECONDS = 0.02
_LONGEST_SLEEP = 0.1  # a timer may be cancelled meanwhile
_ROUNDS = 3  # of a timer that sets itself again, after which it is taken for a poller


class Timer(NamedTuple):
    """Or a frame. Its times are the replay's."""

    target: Target
    context: int
    id: int
    kind: tuple[int, int]  # its callback's size, and its delay
    key: int | None  # of its turn, if a recording notes that
    repeats: bool
    is_frame: bool
    is_paced: bool  # by a replay with no site
    began: float  # the chain of timers that it is the latest of
    set_at: float
    wait: float
    due: float
    round: float  # differs each time that it is set
    delays: float  # of its whole chain, if that is short, or 0

    @property
    def start(self) -> float:
        """Of the work that it is part of. What a poller sets is new work."""
        return self.began if self.delays else self.set_at


class _Anchor(NamedTuple):
    """A step or a response, in both runs."""

    began: float
    ended: float
    ended_then: float
    step_then: float  # when the step began, or the last one before the response


@dataclass
class _Loop:
    since: float
    round: float
    due: float
    rounds: int = 1


class Timers:
    def __init__(self, trial: Trial, hands: Hands) -> None:
        self._hands, self._now, self._turns = hands, hands.capture.writer.now, RecordedTurns(trial)
        self._anchors: list[_Anchor] = []
        self._loops: dict[tuple[int, int], _Loop] = {}

    def stepped(self, step: Step, began: float) -> None:
        self._anchors.append(_Anchor(began, self._now(), end_of(step), time_of(step)))

    def answered(self, then: float, now: float) -> None:
        """The last of the responses that a step led to has come."""
        if self._anchors and then > (last := self._anchors[-1]).ended_then:
            now = max(now - _POLL_SECONDS, last.ended)  # the page may have heard of it before we did
            self._anchors.append(_Anchor(now, now, then, last.step_then))

    async def wait(self, moment: float) -> None:
        """Until those that had run by `moment` have run. Those that had not are put off, if they would run too."""
        if not self._anchors:
            return
        pause = max(moment - self._anchors[-1].step_then, 0)
        deadline = self._now() + min(pause, _LONGEST_SECONDS) + _LONGEST_SECONDS
        timers = await self.pending()
        kinds = {each.kind for each in timers}
        self._loops = {kind: loop for kind, loop in self._loops.items() if kind in kinds}
        while True:
            for timer in timers:
                self._count_round(timer)
            awaited = {each for each in timers if self._had_run(each, moment)}
            ready = max([self._now(), *(each.due for each in awaited)])
            for timer in set(timers) - awaited:
                self._put_off(timer, moment, ready)
            if not awaited or self._now() > deadline:
                return
            await asyncio.sleep(min(max(ready - self._now(), _POLL_SECONDS), _LONGEST_SLEEP))
            timers = await self.pending()

    async def pending(self) -> list[Timer]:
        """Those in the current tab that have been set since the first step began."""
        timers: list[Timer] = []
        for target, context in list(self._documents()):
            script = {"expression": hook_call("work"), "silent": True, "contextId": context}
            reply = await ask(target, "Runtime.evaluate", {**script, "returnByValue": True})
            if report := (reply or {}).get("result", {}).get("value"):
                self._hands.capture.stacks.clock.heard(report["time"])
                timers += (self._read(target, context, each, report["time"]) for each in report["work"])
        return [each for each in timers if self._anchors and each.began >= self._anchors[0].began]

    def _documents(self) -> Iterator[tuple[Target, int]]:
        for target in self._hands.capture.targets.values():
            if target.has_frames and target.tab == self._hands.tab:
                contexts = target.page_contexts.values()
                yield from ((target, each) for each in contexts if each in target.frame_of_context)

    def _read(self, target: Target, context: int, work: Params, time: float) -> Timer:
        now = self._now()
        began, set_at, due = (now + (work[name] - time) / 1000 for name in ("began", "set", "due"))
        return Timer(
            target,
            context,
            work["id"],
            kind=(work["size"], work["wait"]),
            key=work.get("key"),
            repeats=work["name"] == "setInterval",
            is_frame=work["name"] == "requestAnimationFrame",
            is_paced=work["isPaced"],
            began=began,
            set_at=set_at,
            wait=work["wait"] / 1000,
            due=due,
            round=work["set"],
            delays=work.get("delays", 0) / 1000,
        )

    def _anchor_of(self, timer: Timer) -> _Anchor:
        place = bisect.bisect_right(self._anchors, timer.start, key=lambda each: each.began)
        return self._anchors[max(place - 1, 0)]

    def _due_then(self, timer: Timer) -> float:
        anchor = self._anchor_of(timer)
        after = timer.start - anchor.ended
        if after > 0 and timer.wait <= _SHORT_SECONDS:
            after = max(after - _LATENESS_SECONDS, 0)
        return max(anchor.ended_then + after, anchor.step_then) + (timer.delays or timer.wait)

    def _had_run(self, timer: Timer, moment: float) -> bool:
        """The recording's turns say, if they can. Else the timer's delay does."""
        is_short = timer.wait <= _SHORT_SECONDS
        is_stalled = timer.is_frame and self._now() - timer.due > _OVERDUE_SECONDS
        # A replay with no site runs its own before their time.
        if timer.wait > _LONGEST_SECONDS or is_stalled or (timer.is_paced and not is_short):
            return False
        since = self._anchor_of(timer).step_then
        if timer.key and (finished := self._turns.had_finished(timer.key, since, moment)) is not None:
            return finished
        loop = self._loops[timer.kind]
        polls = loop.rounds >= _ROUNDS and self._now() - loop.since > _SHORT_SECONDS
        return not polls and (is_short or not timer.repeats) and self._due_then(timer) < moment

    def _count_round(self, timer: Timer) -> None:
        loop = self._loops.setdefault(timer.kind, _Loop(timer.set_at, timer.round, timer.due))
        if timer.round > loop.round:
            # One that was set before the last was due is a debounce begun anew, or another like it.
            if timer.set_at >= loop.due - _POLL_SECONDS:
                loop.rounds += 1
            else:
                loop.since, loop.rounds = timer.set_at, 1
            loop.round, loop.due = timer.round, timer.due

    def _put_off(self, timer: Timer, moment: float, ready: float) -> None:
        """Once the page is `ready`, it has no less time left than it had then."""
        if _SHORT_SECONDS < timer.wait <= _LONGEST_SECONDS and not (timer.repeats or timer.is_paced):
            due = ready + max(self._due_then(timer) - moment, _HELD_SECONDS)
            if timer.due < due:
                timer.target.evaluate(
                    hook_call("putOff", timer.id, (due - self._now()) * 1000), timer.context
                )
