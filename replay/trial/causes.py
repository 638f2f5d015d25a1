"""Whose each effect and console message is. The rules are tried in order, and fall through to unexplained."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from replay.cassette.records import ConsoleMessage, Stack, TargetOpened
from replay.trial.audit import LEAP_SECONDS
from replay.trial.calls import Call
from replay.trial.cause import UNEXPLAINED, Cause
from replay.trial.effects import Effect, Signature
from replay.trial.repeats import Repeats
from replay.trial.steps import Step, time_of
from replay.trial.supplied import Supplied, decoded
from replay.trial.windows import Window, Windows

_HABIT = 3  # times with no step at work, after which timing alone no longer blames a step for it
_LONGEST_DELAY = 0.5  # between an effect and our hearing of it; more means that a clock was set
_NO_STACK = Stack()

Caused = Effect | ConsoleMessage


@dataclass(frozen=True)
class Facts:
    """What a trial says of who acted when."""

    steps: Sequence[Step]  # everyone's, with the calls that tools made, in order of time
    agent_steps: Sequence[Step]  # without the loading of the start page
    is_setup: Callable[[Step], bool]
    targets: Sequence[TargetOpened]
    agent_from: float
    cleanup_from: float
    steps_known_until: float  # a later step may be missing
    epoch: float
    is_audit: bool


class Causes:
    def __init__(self, facts: Facts, effects: Sequence[Effect]) -> None:
        """Ask for the causes of `effects` in their order of time, since a step waits for its requests."""
        self._facts, self._effects = facts, effects
        self._first_step = min([*map(time_of, facts.agent_steps[:1]), facts.steps_known_until])
        self._knows_every_step = facts.steps_known_until == math.inf
        self._is_setup = facts.is_setup
        self._windows = Windows(facts.steps, facts.targets)
        self._calls = {step.number: step for step in facts.steps if isinstance(step, Call)}
        self._own: defaultdict[Signature, list[Effect]] = defaultdict(list)
        self._own_texts: dict[tuple[Signature, int], str] = {}
        self._on_own_timers: set[Signature] = set()
        self._repeats: dict[Signature, Repeats] = {}

    def of(self, caused: Caused) -> Cause:
        stack = caused.stack or _NO_STACK
        cause = (
            self._by_call_on_stack(caused, stack)
            or self._by_phase(caused, stack)
            or self._before_the_first_step(caused, stack)
            or self._as_a_repeat(caused, stack)
            or self._by_timing(caused, stack)
            or self._by_value(caused)
            or self._by_script(stack)
            or self._in_an_audit(caused)
            or UNEXPLAINED
        )
        if isinstance(caused, Effect):
            self._learn(caused, cause, stack)
        return cause

    def _learn(self, effect: Effect, cause: Cause, stack: Stack) -> None:
        # What the set-up's own code sent shows nothing of what the page does by itself.
        by_code = (stack.evaluated or stack.call) and not stack.timer
        if (
            cause.by != "agent"
            and not by_code
            and (cause.rule == "start" or effect.at < self._facts.agent_from)
        ):
            self._own[effect.signature].append(effect)
            if stack.timer:
                self._on_own_timers.add(effect.signature)
        request, window = effect.request, self._windows.of_step.get(cause.step or "")
        if request and window and not stack.repeats and request.responded:
            window.awaits(request.responded if request.messages else request.ended or request.responded)

    def _with_callers(self, steps: Sequence[Step]) -> tuple[str, ...]:
        """A tool answers for the tools that it calls."""
        if len(steps) == 1 and not (isinstance(steps[0], Call) and steps[0].parent):
            return (steps[0].id,)
        chain = {step.id: step for step in steps}
        for step in (pending := list(steps)):
            if (
                isinstance(step, Call)
                and (caller := self._calls.get(step.parent or 0))
                and caller.id not in chain
            ):
                chain[caller.id] = caller
                pending.append(caller)
        return tuple(step.id for step in sorted(chain.values(), key=time_of))

    def _by_call_on_stack(self, caused: Caused, stack: Stack) -> Cause | None:
        if not (call := self._calls.get(stack.call or 0)):
            return None
        ids = self._with_callers([call])
        if not self._is_setup(call):
            return Cause("agent", "stack", ids, True, call.started if stack.repeats else None)
        # A timer of the set-up's can carry the agent's work, as any older timer can.
        crossed = call.started < self._first_step <= caused.at and stack.timer
        return None if crossed else Cause("setup", "stack", ids, True)

    def _by_phase(self, caused: Caused, stack: Stack) -> Cause | None:
        facts = self._facts
        if caused.at < facts.agent_from:
            return self._of_setup(caused)
        # What the agent set going is still its own when it lands late.
        began = (
            stack.began
            if stack.began is not None
            else None
            if stack.deferred and not stack.evaluated
            else caused.at
        )
        if began is None or began < facts.cleanup_from:
            return None
        # A page that a hook leaves may save what the agent typed.
        return UNEXPLAINED if not stack.evaluated and self._by_value(caused) else self._of_setup(caused)

    def _of_setup(self, caused: Caused) -> Cause:
        steps = [each.step for each in self._windows.at(caused.at, caused.tab) if self._is_setup(each.step)]
        return Cause("setup", "phase", self._with_callers(steps), True)

    def _before_the_first_step(self, caused: Caused, stack: Stack) -> Cause | None:
        exact = stack.began is not None and not (stack.deferred or stack.timer)
        at = max(stack.began or 0, caused.at - _LONGEST_DELAY) if exact else caused.at
        if at >= self._first_step or stack.evaluated:
            return None
        steps = [window.step for window in self._windows.at(caused.at, caused.tab)]
        if steps and self._is_setup(steps[-1]) and not stack.timer:
            return Cause("setup", "timing", self._with_callers(steps), True)
        # To ask for the start page is the agent's own doing, if it did so. What that page then does is not.
        if steps and isinstance(caused, Effect) and caused.operation == "page.navigate" and caused.request:
            return Cause("agent", "timing", self._with_callers(steps), True)
        return Cause("page", "start")

    def _as_a_repeat(self, caused: Caused, stack: Stack) -> Cause | None:
        if not (isinstance(caused, Effect) and caused.signature in self._own):
            return None
        if caused.signature in self._on_own_timers:
            # A turn that leaves with its page has no stack.
            on_timer = stack.timer or (
                not caused.stack and caused.request is not None and not caused.request.responded
            )
        else:
            # A timer that a step has set is no repeat of what the page did once: it does the thing again.
            on_timer = stack.timer and self._predates_the_steps(stack)
        if not on_timer:
            return None
        return Cause("page", "repeat") if caused in self._repeats_of(caused.signature).unchanged else None

    def _predates_the_steps(self, timer: Stack) -> bool:
        """A timer with no time is older than our hooks, unless the cassette lacks such things."""
        return self._knows_every_step if timer.began is None else timer.began < self._first_step

    def _repeats_of(self, signature: Signature) -> Repeats:
        if signature not in self._repeats:
            facts, own = self._facts, self._own[signature]
            later = [effect for effect in self._on_timers[signature] if effect.at > own[-1].at]
            leap = LEAP_SECONDS * facts.is_audit
            steps = len(facts.agent_steps) if self._knows_every_step else math.inf
            self._repeats[signature] = Repeats(own, later, facts.epoch, steps, leap)
        return self._repeats[signature]

    @cached_property
    def _on_timers(self) -> dict[Signature, list[Effect]]:
        found = defaultdict(list)
        for effect in self._effects:
            if effect.on_timer or (effect.request and not effect.stack):
                found[effect.signature].append(effect)
        return found

    def _is_a_habit(self, caused: Caused, stack: Stack) -> bool:
        """The page does the like by itself, so a step that is at work just then proves nothing."""
        if not isinstance(caused, Effect):
            return False
        if stack.timer:
            return caused.signature in self._on_own_timers
        return (stack.deferred or not caused.stack) and self._while_idle[caused.signature] >= _HABIT

    @cached_property
    def _while_idle(self) -> Counter[Signature]:
        idle = (
            each
            for each in self._effects
            if each.at < self._first_step or not self._windows.at(each.at, each.tab)
        )
        return Counter(each.signature for each in idle if each.kind == "dom" or each.at < self._first_step)

    def _by_timing(self, caused: Caused, stack: Stack) -> Cause | None:
        if stack.cut or (stack.timer and stack.began is None) or self._is_a_habit(caused, stack):
            return None
        began = caused.at if stack.began is None else stack.began
        windows: list[Window] = self._windows.at(began, caused.tab)
        if not (steps := [window.step for window in windows]):
            return None
        ids = self._with_callers(steps)
        if any(map(self._is_setup, steps)):
            done = time_of(steps[0]) >= self._first_step and all(map(self._is_setup, steps))
            return Cause("setup", "timing", ids, True) if done else None
        if not self._is_a_move(steps[-1]):
            return None  # it only loaded the start page, whose timers are the page's
        one_chain = len(steps) == 1 or any(self._with_callers([step]) == ids for step in steps)
        if windows[-1].only_trails(began):
            # No stack leads through a worker's or a server's reply, so it may as well answer an earlier step.
            return Cause("agent", "timing", ids, one_chain, 0.0)
        return Cause("agent", "timing", ids, one_chain, time_of(steps[0]) if stack.repeats else None)

    def _is_a_move(self, step: Step) -> bool:
        return bool(self._facts.agent_steps) and time_of(step) >= time_of(self._facts.agent_steps[0])

    def _by_value(self, caused: Caused) -> Cause | None:
        """It carries something that the agent typed, chose or passed, and that the page had not said before."""
        if not (isinstance(caused, Effect) and self._supplied and caused.writes is not False):
            return None
        for step, value in self._supplied.carried_by(caused):
            if value not in self._said_by_the_page(caused.signature):
                return Cause("agent", "value", (step.id,), False, 0.0)
        return None

    def _said_by_the_page(self, signature: Signature) -> str:
        own = self._own.get(signature, ())
        if (key := (signature, len(own))) not in self._own_texts:
            self._own_texts[key] = "\0".join({decoded(each.carried) for each in own})
        return self._own_texts[key]

    @cached_property
    def _supplied(self) -> Supplied:
        return Supplied(self._facts.agent_steps)

    def _by_script(self, stack: Stack) -> Cause | None:
        """Code that is not the page's: a script that was taken for a look, or that format 1 did not record."""
        return Cause("agent", "stack") if stack.evaluated and not stack.timer else None

    def _in_an_audit(self, caused: Caused) -> Cause | None:
        """Its one call comes after the page has shown all that it does by itself. Anything new is the call's."""
        steps = reversed(self._facts.agent_steps) if self._facts.is_audit else ()
        call = next((step for step in steps if isinstance(step, Call)), None)
        if not (call and call.started <= caused.at):
            return None
        is_new = not isinstance(caused, Effect) or caused.signature not in self._own
        return Cause("agent", "timing", (call.id,), True) if is_new else None
