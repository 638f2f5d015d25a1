"""Giving pages the recording's time and its random numbers."""

import json
import time
from importlib.resources import files

import msgspec

from cdprecorder.capture.capture import Capture
from cdprecorder.capture.stacks import HOOKS_URL
from replay.cassette.records import RandomSeeded
from replay.trial.noise import Noise
from replay.trial.trial import Trial

_LEAST_MOVE_SECONDS = 0.05


class Past:
    def __init__(self, trial: Trial, capture: Capture) -> None:
        self._capture, self._began = capture, Noise.of(trial).began
        self._code = (files(__package__) / "past.js").read_text("utf-8")
        self._seeds = trial.records(RandomSeeded)
        self._shift = self._began - time.time()
        capture.seeds.listeners.append(self._taken)
        self._tell()

    def move_to(self, moment: float) -> None:
        """A replay is quicker than its recording, so the clock jumps over what it saves."""
        shift = self._began + moment - time.time()
        if shift > self._shift + _LEAST_MOVE_SECONDS:
            self._shift = shift
            self._tell()

    def _taken(self, seed: str) -> None:
        if (left := [each for each in self._seeds if each.seed != seed]) != self._seeds:
            self._seeds = left
            self._tell()

    def _tell(self) -> None:
        given = json.dumps([round(self._shift * 1000), msgspec.to_builtins(self._seeds)])
        source = f"(() => {{\n{self._code}\nreturnToThePast(...{given});\n}})();\n//# sourceURL={HOOKS_URL}"
        self._capture.prelude.replace(source, self._capture.targets.values())
