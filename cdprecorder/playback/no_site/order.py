"""Giving things back in their recorded order, relative to the steps and to what the page sent.

Times are the recording's. No recorded pause is waited out, but for a moment between responses that raced:
its length only bounds the wait for something that the page may never do again.
"""

import asyncio
import bisect
import math
import time
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from operator import attrgetter

from replay.trial.steps import Step, end_of, moment_before

_SLACK_SECONDS = 2.0
_LONGEST_PAUSE_SECONDS = 10.0
_PROMPT_SECONDS = 1.0  # what follows a step this soon is taken for its work
_DIGESTING_SECONDS = 0.025  # the longest that the page gets for one response before its rival comes
_TIME = attrgetter("at")


@dataclass(eq=False)
class Move:
    """A request or a message that the page sent."""

    at: float
    writes: bool
    awaited: bool  # not for a file, or a poller's or a heartbeat's repeats
    made: bool = False


@dataclass(eq=False)
class _Answer:
    at: float
    move: Move
    digested: asyncio.Event = field(default_factory=asyncio.Event)


class Order:
    def __init__(self, steps: Sequence[Step]) -> None:
        self._starts = sorted(map(moment_before, steps))
        self._ends = [end_of(step) for step in sorted(steps, key=moment_before)]
        self._now = -math.inf  # the start of the latest step
        self.horizon = self._starts[0] if self._starts else math.inf  # and of the next
        self._moves: list[Move] = []
        self._answers: list[_Answer] = []
        self._seen: set[Hashable] = set()
        self._progress = time.monotonic(), 0.0  # when the replay last got further, and to where
        self._changed = asyncio.Event()
        self._slack = _SLACK_SECONDS
        self._patient_since: float | None = None

    def expect(
        self, at: float, what: Hashable, *, writes: bool, awaited: bool = True, prompted: bool = False
    ) -> Move:
        """`what` is equal for moves that repeat each other. `prompted` if it answers the server."""
        step = bisect.bisect_right(self._starts, at) - 1
        is_prompt = prompted or (step >= 0 and at < self._ends[step] + _PROMPT_SECONDS)
        move = Move(at, writes, awaited and (what not in self._seen or (writes and is_prompt)))
        self._seen.add(what)
        if move.awaited:
            bisect.insort(self._moves, move, key=_TIME)
        return move

    def expect_answer(self, move: Move, at: float) -> None:
        """Its response came then, and `response_due` will be asked if the move is made."""
        bisect.insort(self._answers, _Answer(at, move), key=_TIME)

    def is_stale(self, move: Move) -> bool:
        """It is a repeat that this run, being quicker, has passed over."""
        return not move.awaited and move.at < self._now

    def is_early(self, move: Move) -> bool:
        """It came after a write that is still to be made, or well after the next step."""
        following = [*self._starts, math.inf][bisect.bisect_right(self._starts, self._now)]
        # One that the page has passed over will not be made any more.
        latest = max((each.at for each in self._moves if each.writes and each.made), default=-math.inf)
        return move.at > max(following, self.horizon) + _PROMPT_SECONDS or any(
            each.writes and not each.made and latest <= each.at < move.at for each in self._moves
        )

    def made(self, move: Move) -> None:
        is_progress, move.made = move.awaited and not move.made and move.at < self.horizon, True
        self._advance(move.at if is_progress else 0)

    def begin(self, step: Step, *, patient: bool) -> None:
        """With `patient`, nothing is given up on until `ended`: the input may be slow to reach the page."""
        self._now = max(self._now, moment_before(step))
        self._patient_since = time.monotonic() if patient else None

    def ended(self) -> None:
        if self._patient_since:  # on a busy machine, all else is slow too
            self._slack = min(
                max(self._slack, 2 * (time.monotonic() - self._patient_since)), _LONGEST_PAUSE_SECONDS
            )
        self._patient_since = None
        self._advance(max(self._now, 0))

    def let_out(self, moment: float) -> None:
        """All that was recorded before the first step after `moment`."""
        following = bisect.bisect_right(self._starts, moment)
        self.horizon = max(self.horizon, [*self._starts, math.inf][following])
        self._advance(moment)

    def pass_over(self, start: float, end: float) -> None:
        """As if the steps between these moments were all begun."""
        self._now = max(self._now, start)
        self.horizon = max(self.horizon, next((at for at in self._starts if at > end), math.inf))
        self._advance(start)

    async def caught_up(self) -> None:
        """Wait until the page has sent what it had by the next step."""
        await self._made(lambda move: move.at < self.horizon)

    async def response_due(self, sent: float, at: float) -> None:
        await self._reached(at)
        await self._made(lambda move: move.writes and sent < move.at < at)
        place = bisect.bisect_left(self._answers, at, key=_TIME)
        for rival in reversed(self._answers[bisect.bisect_right(self._answers, sent, key=_TIME) : place]):
            if not rival.digested.is_set():
                await self._after(rival)
        following = bisect.bisect_right(self._answers, at, key=_TIME)
        lead = self._answers[following].at - at if following < len(self._answers) else 0
        for answer in self._answers[place:following]:
            asyncio.get_running_loop().call_later(min(lead, _DIGESTING_SECONDS), answer.digested.set)

    async def _after(self, rival: _Answer) -> None:
        await self._made(lambda move: move is rival.move)
        if rival.move.made:
            await rival.digested.wait()

    async def message_due(self, at: float) -> None:
        await self._reached(at)
        await self._made(lambda move: move.at < at)

    async def until_made(self, move: Move) -> None:
        while not move.made:
            await self._changed.wait()

    def _advance(self, moment: float) -> None:
        if moment:
            self._progress = time.monotonic(), max(self._progress[1], moment)
        self._changed.set()
        self._changed = asyncio.Event()

    def loading(self) -> None:
        """The page is at work on something that is not awaited, such as its scripts."""
        self._progress = time.monotonic(), self._progress[1]

    async def _reached(self, at: float) -> None:
        while at >= self.horizon:
            await self._changed.wait()

    async def _made(self, counts: Callable[[Move], bool]) -> None:
        while move := next((each for each in self._moves if not each.made and counts(each)), None):
            when, reached = self._progress
            pause = min(max(move.at - reached, 0), _LONGEST_PAUSE_SECONDS)
            left = self._slack if self._patient_since else when + pause + self._slack - time.monotonic()
            if left <= 0:
                self._moves.remove(move)
                self._advance(0)
                continue
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), left)
