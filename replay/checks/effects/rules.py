"""Rules on effects, as a suite states them."""

from functools import cached_property
from typing import Literal, Self

from pydantic import Field, model_validator

from replay.cassette.records import Json, Subject
from replay.checks.effects.matcher import Declared, Matcher
from replay.checks.strict_model import Mistake, Model


class EffectRules(Model):
    require: list[Declared] = Field(default_factory=list)
    forbid: list[Matcher] = Field(default_factory=list)
    allow: list[Declared] = Field(default_factory=list)
    strict: bool | Literal["writes"] = False  # every effect, or every write, must be required or allowed

    @property
    def restricts(self) -> bool:
        """Whether an effect that the recording missed could break these rules."""
        capped = any(each.at_most is not None or each.last for each in (*self.require, *self.allow))
        return bool(self.forbid or self.strict or capped)

    @property
    def _binding(self) -> list[Matcher]:
        """An allowance matters only where it has a cap, or where a change would otherwise be undeclared."""
        return [*self.require, *self.forbid, *(each for each in self.allow if each.at_most is not None)]

    @cached_property
    def may_concern_the_dom(self) -> bool:
        return self.strict is True or any(each.may_be_in_the_dom for each in self._binding)

    @property
    def subjects(self) -> list[Subject]:
        reads_the_dom = self.strict is True or any(each.reads_the_dom for each in self._binding)
        return ["network", "effects", "dom"] if reads_the_dom else ["network", "effects"]


class ToolContract(EffectRules):
    """What one tool may do, and how an audit calls it."""

    nullable = ("input",)

    input: Json = None
    inputs: list[Json] = Field(default_factory=list)
    execute: bool = False  # run it although it is not read-only
    skip: bool = False

    @model_validator(mode="after")
    def _one_source_of_inputs(self) -> Self:
        if self.given("input") and self.given("inputs"):
            raise Mistake("give `input` or `inputs`, not both", "inputs")
        return self

    @property
    def given_inputs(self) -> list[Json]:
        """Empty if they are to be made from the tool's schema."""
        return [self.input] if self.given("input") else self.inputs
