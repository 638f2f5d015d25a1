"""A run that a baseline is made from, and how its rules speak of it."""

import bisect
import math
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Self

from replay.baseline.loosening import Sample
from replay.cassette.records import Action, Json
from replay.text.terminal import one_line
from replay.trial.noise import Noise
from replay.trial.requests import header
from replay.trial.steps import Step, time_of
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
    def loads(self) -> list[float]:
        return sorted(page.at for page in self.trial.navigations if not page.same_document)

    def next_move(self, moment: float) -> float:
        steps = self.trial.agent_steps
        at = bisect.bisect(steps, moment, key=time_of)
        return time_of(steps[at]) if at < len(steps) else math.inf

    @cached_property
    def supplied(self) -> Supplied:
        return Supplied(self.trial.agent_steps)

    @cached_property
    def values(self) -> dict[str, Step]:
        """What its agent typed, chose or passed."""
        return {value: step for step in self.trial.agent_steps for value in supplied_by(step)}

    @cached_property
    def short_values(self) -> dict[str, str]:
        """Too short to be known again inside a text, such as a quantity. By the id of their step."""
        typed = (step for step in self.steps.values() if _gives_text(step) and not supplied_by(step))
        return {step.id: text for step in typed if isinstance(step, Action) and (text := step.text.strip())}

    @cached_property
    def corrected(self) -> set[str]:
        """Values that the next step typed over."""
        return {
            value
            for step, following in pairwise(self.steps.values())
            if isinstance(step, Action) and isinstance(following, Action) and step.target == following.target
            if _gives_text(following)
            for value in supplied_by(step)
        }

    @cached_property
    def made_ids(self) -> set[str]:
        """The words in what the site answered to writes."""
        requests = (each.request for each in self.trial.effects if each.writes and each.request)
        answers = (
            f"{header(each.response_headers, 'location')} "
            + (self.trial.response_body(each) or b"").decode(errors="replace")
            for each in requests
        )
        return {word for answer in answers for word in re.findall(r"[\w-]+", answer)}


def _gives_text(step: Step) -> bool:
    return isinstance(step, Action) and step.kind in ("type", "select")


def step_in_words(step: Step) -> str:
    if not isinstance(step, Action):
        return one_line(f"{step.id} {step.name}", _LONGEST_STEP)
    label = step.text or step.name
    short = (
        f'{verb_of(step)} "{label}"' if label and step.kind in ("click", "press", "type", "select") else ""
    )
    return one_line(f"{step.id} {short or describe_action(step)}", _LONGEST_STEP)
