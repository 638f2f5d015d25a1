"""Giving pages the recording's time and its random numbers."""

import json
import time
from functools import cache
from importlib.resources import files

import msgspec

from cdprecorder.capture.capture import Capture
from cdprecorder.capture.stacks import HOOKS_URL
from cdprecorder.cdp import Params
from cdprecorder.event_loop import until
from replay.cassette.records import Action, DomChanged, EffectSeen, RandomSeeded
from replay.trial.noise import Noise
from replay.trial.steps import Step, end_of, moment_before
from replay.trial.trial import Trial

# An agent may act as soon as a timer has run. To hold that timer back would be worse than to run one too many.
_MARGIN_SECONDS = 0.03
_RUSH_SECONDS = 5.0
_RUSH = "console[Symbol.for('cdprecorder')].past.rush()"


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


class Past:
    def __init__(self, trial: Trial, capture: Capture) -> None:
        self._capture, self._began = capture, Noise.of(trial).began
        self._seeds = trial.records(RandomSeeded)
        self._shift = self._began + trial.requests[0].sent.at - time.time()
        self._step: float | None = None
        self._horizon = 0.0
        self._last_sign = _last_sign_of_work(trial)
        capture.seeds.listeners.append(self._taken)
        self._tell()

    def move_to(self, step: Step) -> None:
        self._shift = self._began + moment_before(step) - time.time()
        # A timer that typing or dragging leaves behind was set at its end.
        lasts = isinstance(step, Action) and step.kind in ("type", "drag")
        self._step = max(moment_before(step), end_of(step) - _MARGIN_SECONDS if lasts else 0)
        self._tell()

    def skip_to(self, moment: float) -> None:
        """Only the clock, and only forward: with no step of ours, timers keep their own pace."""
        if (shift := self._began + moment - time.time()) > self._shift:
            self._shift = shift
            self._tell()

    def run_until(self, horizon: float) -> None:
        """Let the timers of steps run that were due by then."""
        horizon = min(horizon + _MARGIN_SECONDS, max(self._last_sign, self._step or 0))
        if horizon > self._horizon:
            self._horizon = horizon
            self._tell()

    def stop_pacing(self) -> None:
        self._step = None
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
            "step": self._step and (self._began + self._step) * 1000,
            "horizon": (self._began + self._horizon) * 1000,
            "seeds": msgspec.to_builtins(self._seeds),
        }
        source = (
            f"(() => {{\n{_code()}\nreturnToThePast({json.dumps(news)});\n}})();\n//# sourceURL={HOOKS_URL}"
        )
        self._capture.prelude.replace(source, self._capture.targets.values())
