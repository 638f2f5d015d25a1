"""Giving pages the recording's time and its random numbers."""

import json
import time
from functools import cache
from importlib.resources import files

import msgspec

from cdprecorder.capture.capture import Capture
from cdprecorder.capture.stacks import HOOKS_URL
from cdprecorder.playback.no_site.tape import NEVER, tape_of
from cdprecorder.plumbing.cdp import Params
from cdprecorder.plumbing.event_loop import until
from replay.cassette.records import Action, DomChanged, EffectSeen, RandomSeeded
from replay.trial.noise import Noise
from replay.trial.steps import Step, end_of, moment_before, time_of
from replay.trial.trial import Trial

_RUSH_SECONDS = 5.0
_HOOKS = "console[Symbol.for('cdprecorder')]"
_RUSH = f"{_HOOKS}.past.rush({_RUSH_SECONDS * 1000})"


@cache
def _code() -> str:
    return "\n".join(
        (files(__package__) / f"{name}.js").read_text("utf-8") for name in ("clock", "timers", "past")
    )


def _last_sign_of_work(trial: Trial) -> float:
    """A page that only goes on ticking after the agent has left it is not at work."""
    changes = (each for each in trial.records(DomChanged) if each.at <= trial.agent_until)
    effects = (each for each in trial.records(EffectSeen) if each.kind != "dom")
    return max(each.at for each in (*changes, *effects, *(request.sent for request in trial.requests)))


def _last_input(step: Step) -> float:
    """A timer that typing or dragging leaves behind was set at its end."""
    return end_of(step) if isinstance(step, Action) and step.kind in ("type", "drag") else moment_before(step)


class Past:
    def __init__(self, trial: Trial, capture: Capture) -> None:
        self._capture, self._began = capture, Noise.of(trial).began
        self._seeds = trial.records(RandomSeeded)
        self._shift = self._began + trial.requests[0].sent.at - time.time()
        self._step: Step | None = None
        self._starts = sorted(map(time_of, trial.steps))
        self._window: tuple[float, float] | None = self._window_from(0)  # in which a new turn is sought
        self._horizon = min(map(moment_before, trial.steps), default=0.0)
        self._last_sign = max([_last_sign_of_work(trial), *map(end_of, trial.steps)])
        self._is_over = False
        capture.seeds.listeners.append(self._taken)
        capture.prelude.first = f"{_HOOKS}.tape = {json.dumps(json.dumps(tape_of(trial)))}"
        self._tell()

    def _window_from(self, start: float) -> tuple[float, float]:
        return start, next((each for each in self._starts if each > start), NEVER)

    def move_to(self, step: Step) -> None:
        self._shift = self._began + moment_before(step) - time.time()
        self._step, self._window = step, self._window_from(time_of(step))
        self._tell()

    def skip_to(self, moment: float) -> None:
        """Only the clock, and only forward: with no step of ours, timers keep their own pace."""
        shift = max(self._began + moment - time.time(), self._shift)
        if shift > self._shift or self._window:
            self._shift, self._window = shift, None
            self._tell()

    def run_until(self, horizon: float) -> None:
        """Let the timers and frames run that had by then."""
        if (horizon := min(horizon, self._last_sign)) > self._horizon:
            self._horizon = horizon
            self._tell()

    def stop_pacing(self) -> None:
        """The page stands as it was left, until a person uses it."""
        self._step, self._is_over = None, True
        self._tell()

    async def rush(self) -> None:
        """Run those of them now that are still to come."""
        capture, replies = self._capture, list[Params | None]()
        frames = [
            (target, context)
            for target in capture.targets.values()
            for context in target.page_contexts.values()
            if context in target.frame_of_context and not capture.dialogs.is_open(target.tab)
        ]
        for target, context in frames:
            target.evaluate(_RUSH, context, replies.append, awaitPromise=True)
        await until(
            lambda: (
                len(replies) == len(frames) or any(capture.dialogs.is_open(each.tab) for each, _ in frames)
            ),
            _RUSH_SECONDS,
        )

    def _taken(self, seed: str) -> None:
        if (left := [each for each in self._seeds if each.seed != seed]) != self._seeds:
            self._seeds = left
            self._tell()

    def _tell(self) -> None:
        news = {
            "shift": self._shift * 1000,
            "step": self._step and (self._began + moment_before(self._step)) * 1000,
            "input": self._step and _last_input(self._step),
            "stepEnd": end_of(self._step) if self._step else 0,
            "window": self._window,
            "horizon": self._horizon,
            "isOver": self._is_over,
            "seeds": msgspec.to_builtins(self._seeds),
        }
        source = (
            f"(() => {{\n{_code()}\nreturnToThePast({json.dumps(news)});\n}})();\n//# sourceURL={HOOKS_URL}"
        )
        self._capture.prelude.replace(source, self._capture.targets.values())
