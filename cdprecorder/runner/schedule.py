"""Which trials a run consists of, and in which order."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from replay.errors import InputError
from replay.files.names import safe_name
from replay.suites.model import Case, Suite
from replay.suites.run_settings import Condition
from replay.text.words import suggestion

CONSTANT_SEED = 42
Seed = int | Literal["constant", "random"] | None


@dataclass(frozen=True)
class Planned:
    case: Case
    model: str | None
    condition: Condition | None
    number: int  # from 1
    seed: int | None

    @property
    def tags(self) -> dict[str, str]:
        given = {"model": self.model, "condition": self.condition and self.condition.id}
        return {name: value for name, value in given.items() if value}

    @property
    def label(self) -> str:
        return " / ".join([self.case.id, *self.tags.values(), str(self.number)])

    @property
    def file_name(self) -> str:
        return (
            "+".join([*map(safe_name, (self.case.id, *self.tags.values())), str(self.number)]) + ".cassette"
        )


def choose_cases(suite: Suite, wanted: Sequence[str]) -> list[Case]:
    """In the suite's own order. A name that the suite lacks may be a list with commas."""
    known = {name for case in suite.cases for name in (case.id, case.name)}
    names = [part for name in wanted for part in ([name] if name in known else name.split(","))]
    chosen = {suite.case(name).id for name in names}
    return [case for case in suite.cases if not chosen or case.id in chosen]


def choose_conditions(suite: Suite, wanted: Sequence[str]) -> list[Condition]:
    known = [condition.id for condition in suite.conditions]
    names = [part for name in wanted for part in ([name] if name in known else name.split(","))]
    if unknown := next((name for name in names if name not in known), None):
        raise InputError(
            f"the suite has no condition {unknown!r}{f'; {suggestion(unknown, known)}' if known else ''}"
        )
    return [condition for condition in suite.conditions if not names or condition.id in names]


def schedule(
    cases: Sequence[Case], models: Sequence[str], conditions: Sequence[Condition], trials: int, seed: Seed
) -> Iterator[Planned]:
    """Conditions take turns to go first, so that a site or a model that drifts favours none of them."""
    for position, case in enumerate(cases):
        own: list[Condition | None] = [
            each for each in conditions if not case.conditions or each.id in case.conditions
        ]
        if not own and conditions:
            continue
        for number in range(trials):
            drawn = (
                random.randrange(2**31) if seed == "random" else CONSTANT_SEED if seed == "constant" else seed
            )
            turn = (position + number) % max(len(own), 1)
            for model in dict.fromkeys(models) or (None,):
                for condition in own[turn:] + own[:turn] or [None]:
                    yield Planned(case, model, condition, number + 1, drawn)
