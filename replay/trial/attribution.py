"""Which call caused which effect. Stacks decide where they can, and timing where they cannot."""

import bisect
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from replay.cassette.records import Action, Stack, TargetOpened
from replay.trial.calls import Call
from replay.trial.effects import Effect, Signature

# Rendering, navigation and Chrome's own storage events trail a call's result.
SETTLE_SECONDS = 0.15
# How often an effect must recur with no call running to count as the page's own habit.
_HABIT = 3


class _Window(NamedTuple):
    call: Call
    running_until: float
    settled: float


class _LongChains:
    """A timer that sets the next one, again and again, loses its start from the stack."""

    def __init__(self, calls: Sequence[Call]) -> None:
        self._calls = calls
        self._makers: dict[Signature, set[Call]] = {}  # of each effect, while its stack was whole
        self._pollers: set[Signature] = set()

    def began(self, effect: Effect, call: Call) -> None:
        if effect.on_timer:
            self._makers.setdefault(effect.signature, set()).add(call)

    def suspects(self, effect: Effect) -> list[Call]:
        """The calls that may have started the chain behind a write whose stack names none."""
        if not (effect.stack and effect.mutating):
            return []
        signature = effect.signature
        earlier = self._before(effect) if effect.stack.cut else []
        if not earlier:
            if effect.on_timer:
                self._pollers.add(signature)
            return []
        if makers := self._makers.get(signature):
            return list(makers)
        return [] if signature in self._pollers else earlier

    def _before(self, effect: Effect) -> list[Call]:
        return [
            call for call in self._calls if call.tool and call.tab == effect.tab and call.started <= effect.at
        ]


def attribute(
    effects: Sequence[Effect],
    calls: Sequence[Call],
    actions: Sequence[Action],
    targets: Sequence[TargetOpened],
    *,
    audit: bool = False,
) -> None:
    """Fill in `calls`, `basis` and `certain` on each effect. `effects` are in order of time.

    An audit makes one call, after the page has shown what it does by itself. All else that follows is the call's.
    """
    by_number = {call.number: call for call in calls}
    popups = {opened.target: opened for opened in targets if opened.opener}
    by_timing: list[tuple[Effect, list[Call]]] = []
    idle: Counter[Signature] = Counter()
    waiting = _windows(calls, actions)[::-1]
    if audit:
        audited = [call for call in calls if call.parent is None and not call.setup][-1:]
        waiting = [_Window(call, math.inf, math.inf) for call in audited]
    on_timers: set[Signature] = set()
    chains = _LongChains(calls)
    active: list[_Window] = []
    for effect in effects:
        while waiting and waiting[-1].call.started <= effect.at:
            active.append(waiting.pop())
        active = [window for window in active if window.settled >= effect.at]
        if effect.stack and effect.stack.call in by_number:
            effect.calls, effect.basis = _with_callers([by_number[effect.stack.call]], by_number), "stack"
            chains.began(effect, by_number[effect.stack.call])
        elif not audit and (suspects := chains.suspects(effect)):
            effect.calls, effect.basis, effect.certain = _with_callers(suspects, by_number), "timing", False
        elif candidates := (
            [window.call for window in active]
            if audit
            else _candidates(effect, active, popups.get(effect.tab))
        ):
            by_timing.append((effect, candidates))
        else:
            idle[effect.signature] += 1
            if effect.on_timer:
                on_timers.add(effect.signature)

    for effect, candidates in by_timing:
        seen_idle = idle[effect.signature]
        stack = effect.stack or Stack()
        # A traced call would have been named by any work that it had scheduled, so this work is older.
        traced = all(call.traced for call in candidates)
        older_timer = traced and stack.timer
        if audit and stack.timer:
            older_timer = effect.signature in on_timers
            seen_idle *= older_timer
        elif traced and stack.evaluated and not audit:
            continue
        # It is a poller if it does the same with no call running. Otherwise it may be draining a queue.
        if older_timer and (seen_idle or not effect.mutating):
            continue
        if seen_idle >= _HABIT and (stack.deferred or effect.kind == "dom"):
            continue
        effect.calls, effect.basis = _with_callers(candidates, by_number), "timing"
        one_chain = any(_with_callers([call], by_number) == effect.calls for call in candidates)
        effect.certain = one_chain and not older_timer and seen_idle < (1 if stack.deferred else _HABIT)


def doubt_departures(
    departures: Iterable[tuple[Effect, float]], calls: Sequence[Call], inputs: Sequence[Action]
) -> None:
    """A routine write with new contents may carry the work of the calls since its last turn, or of the last move."""
    by_number = {call.number: call for call in calls}
    for effect, last_turn in departures:
        if effect.calls:
            continue
        earlier = [call for call in calls if call.tab == effect.tab and call.started <= effect.at]
        suspects = [call for call in earlier if (call.ended or call.started) + SETTLE_SECONDS >= last_turn]
        if earlier and not any(earlier[-1].started < action.at <= effect.at for action in inputs):
            suspects.append(earlier[-1])
        effect.calls, effect.certain = _with_callers(suspects, by_number), False
        effect.basis = "timing" if effect.calls else None


def _windows(calls: Sequence[Call], actions: Sequence[Action]) -> list[_Window]:
    """A call may cause effects while it runs, and briefly after, unless the agent has moved on."""
    moves = sorted([call.started for call in calls] + [action.at for action in actions if not action.error])
    windows = []
    for call in calls:
        # A call that never ended, such as a form left unsubmitted, must not claim all that follows.
        ended = call.started if call.ended is None else call.ended
        position = bisect.bisect(moves, ended)
        next_move = moves[position] if position < len(moves) else math.inf
        if call.ended is None:
            windows.append(_Window(call, next_move, next_move))
        elif call.tool or call.status != "error":
            windows.append(_Window(call, ended, min(ended + SETTLE_SECONDS, next_move)))
    return windows


def _candidates(effect: Effect, active: Sequence[_Window], popup: TargetOpened | None) -> list[Call]:
    # Shared and service workers belong to no tab, so any call may have set them going.
    near = [
        window
        for window in active
        if effect.tab in ("", window.call.tab)
        or (popup and popup.opener == window.call.tab and popup.at >= window.call.started)
    ]
    return [window.call for window in near if effect.at <= window.running_until] or [
        window.call for window in near
    ]


def _with_callers(calls: Sequence[Call], by_number: dict[int, Call]) -> tuple[int, ...]:
    """A tool answers for the tools that it calls."""
    numbers = set()
    for call in calls:
        numbers.add(call.number)
        while call.parent in by_number and call.parent not in numbers:
            call = by_number[call.parent]
            numbers.add(call.number)
    return tuple(sorted(numbers))
