"""A critic, as written in a suite: how one field of a call's input is scored, and how much that counts."""

from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, ValidationInfo, WithJsonSchema, model_validator

from replay.cassette.records import Json
from replay.checks import user_code
from replay.checks.critics import scores
from replay.checks.matcher import is_number, shown
from replay.checks.python import function_at
from replay.checks.strict_model import Mistake, Model
from replay.text.words import suggestion
from replay.verdicts import CheckError

FUZZY_WEIGHTS = {"minimal": 1, "very_low": 2, "low": 3, "medium": 4, "high": 5, "very_high": 6, "critical": 7}
Kind = Literal["binary", "numeric", "similarity", "datetime", "custom"]
# The settings of each kind, besides `weight`.
_SETTINGS: dict[str, tuple[str, ...]] = {
    "binary": (),
    "numeric": ("range",),
    "similarity": (),
    "datetime": ("tolerance", "max_difference"),
    "custom": ("python",),
}


def _weight(given: Json) -> Json:
    if isinstance(given, str):
        if given.lower() not in FUZZY_WEIGHTS:
            raise Mistake(f"not a weight; {suggestion(given, FUZZY_WEIGHTS)}")
        return given.lower()
    if not (is_number(given) and given >= 0):
        raise Mistake("must be a number from 0 up, or a word such as `high`")
    return given


class Critic(Model):
    kind: Kind = "binary"
    weight: Annotated[float | str, BeforeValidator(_weight)] = 1.0
    range: list[float] = Field([0, 1], min_length=2, max_length=2)
    tolerance: NonNegativeFloat = 500  # seconds
    max_difference: float = Field(7200, gt=0)
    python: Annotated[Any, WithJsonSchema({"type": "string", "pattern": r"\.py:\w+$"})] = None

    @model_validator(mode="after")
    def _fits_its_kind(self, info: ValidationInfo) -> Self:
        for kind, settings in _SETTINGS.items():
            for name in settings:
                if kind != self.kind and self.given(name):
                    raise Mistake(f"goes only with `kind: {kind}`", name)
                if kind == self.kind and name in ("range", "python") and not self.given(name):
                    raise Mistake(f"a {kind} critic needs `{name}`")
        if self.range[0] >= self.range[1]:
            raise Mistake("must be [lowest, highest]", "range")
        if self.kind == "custom" and "function" not in self.__dict__:
            function = getattr(self.python, "evaluate", self.python)
            folder = (info.context or {}).get("folder", Path())
            self.__dict__["function"] = function if callable(function) else function_at(function, folder)
        return self

    @cached_property
    def function(self) -> Callable[[Json, Json], Any]:
        raise CheckError(f"a {self.kind} critic has no function")

    def reads(self, expected: Json) -> bool:
        if self.kind == "numeric":
            return scores.as_number(expected) is not None
        return self.kind != "datetime" or scores.as_datetime(expected) is not None

    def score(self, expected: Json, actual: Json) -> float:
        """From 0 to 1."""
        match self.kind:
            case "binary":
                return scores.binary(expected, actual)
            case "numeric":
                return scores.numeric(expected, actual, self.range[1] - self.range[0])
            case "similarity":
                return scores.similarity(expected, actual)
            case "datetime":
                return scores.closeness_in_time(expected, actual, self.tolerance, self.max_difference)
            case "custom":
                return self._custom_score(expected, actual)

    def _custom_score(self, expected: Json, actual: Json) -> float:
        try:
            score = returned = user_code.call(self.function, expected, actual)
        except user_code.UserCodeError as error:
            raise CheckError(f"a custom critic raised: {error}") from None
        if isinstance(returned, Mapping) and is_number(score := returned.get("score")):
            score /= getattr(self.python, "weight", 1) or 1  # Arcade's critics apply their own weight
        if not (isinstance(score, int | float) and 0 <= score <= 1):
            raise CheckError(f"a custom critic returned {shown(repr(returned))}, not a score from 0 to 1")
        return float(score)


def _spelt_out(given: Json) -> Json:
    """A kind alone, a function alone, or an object with `evaluate` and `weight`."""
    if isinstance(given, str):
        return {"kind": "custom", "python": given} if ".py:" in given else {"kind": given}
    if callable(getattr(given, "evaluate", given)):
        return {"kind": "custom", "python": given, "weight": getattr(given, "weight", 1)}
    return {"kind": "custom"} | given if isinstance(given, dict) and "python" in given else given


AnyCritic = Annotated[Critic, BeforeValidator(_spelt_out, json_schema_input_type=str | Critic)]
