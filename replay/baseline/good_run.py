"""A run that a baseline is made from, and how its rules speak of it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

from replay.baseline.loosening import Sample
from replay.cassette.records import Action, Json
from replay.terminal_text import one_line
from replay.trial.noise import Noise
from replay.trial.steps import Step
from replay.trial.supplied import Supplied, supplied_by
from replay.trial.trial import Trial
from replay.trial.wording import describe_action, verb_of

_LONGEST_STEP = 50


class GoodRun:
    def __init__(self, trial: Trial, noise: Noise) -> None:
        self.trial, self.noise = trial, noise
        self.steps = {step.id: step for step in trial.agent_steps}

    @classmethod
    def all_of(cls, trials: Sequence[Trial]) -> list[Self]:
        return list(map(cls, trials, Noise.among(trials)))

    def sample(self, value: Json) -> Sample:
        return Sample(value, self.noise)

    @cached_property
    def supplied(self) -> Supplied:
        return Supplied(self.trial.agent_steps)

    @cached_property
    def values(self) -> dict[str, Step]:
        """What its agent typed, chose or passed."""
        return {value: step for step in self.trial.agent_steps for value in supplied_by(step)}


def step_in_words(step: Step) -> str:
    if not isinstance(step, Action):
        return one_line(f"{step.id} {step.name}", _LONGEST_STEP)
    label = step.text or step.name
    short = (
        f'{verb_of(step)} "{label}"' if label and step.kind in ("click", "press", "type", "select") else ""
    )
    return one_line(f"{step.id} {short or describe_action(step)}", _LONGEST_STEP)
