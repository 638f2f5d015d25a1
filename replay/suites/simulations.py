"""WebMCP Evals' `simulations.json`."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PositiveInt, TypeAdapter, model_validator

from replay.cassette.records import Json
from replay.checks.dom import Attribute
from replay.checks.matcher import LOOSE_OPERANDS, ExpectedCount, ExpectedText, check_operators
from replay.checks.strict_model import Mistake, Model, Text, refuse_repeats
from replay.suites.evals import LIMITS, has_case_with
from replay.suites.model import Suite


class _Expect(Model):
    exists: bool | None = None
    count: ExpectedCount = None
    text: ExpectedText = None
    attribute: Attribute | None = None

    @model_validator(mode="after")
    def _one_observation(self) -> Self:
        if len(self.model_fields_set) != 1:
            raise Mistake("needs exactly one of: exists, count, text, attribute")
        check_operators(self.model_dump(), operands=True, patterns=False)
        return self


class _Assertion(Model):
    type: Literal["dom"]
    selector: Text
    expect: _Expect

    def translated(self) -> Json:
        expect = self.expect.model_dump(exclude_unset=True)
        if expect == {"text": {"$type": "null"}}:  # there, text is null only when nothing matches
            expect = {"exists": False}
        return {"dom": {"selector": self.selector, **expect}}


class _SetupCall(Model):
    functionName: Text
    arguments: dict[str, Json]


class _Simulation(Model):
    name: Text | None = None
    userScenario: Text | None = None
    userMessage: Text | None = None
    maxTurns: PositiveInt = 1
    maxDurationMs: PositiveInt = 300_000
    setup: list[_SetupCall] = Field(default_factory=list)
    assertions: list[_Assertion] = Field([], min_length=1)
    successCriteria: Text | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.given("userScenario") == self.given("userMessage"):
            raise Mistake("needs exactly one of userScenario and userMessage")
        if self.userMessage and self.given("maxTurns"):
            raise Mistake("cannot be used with userMessage, which is one turn", "maxTurns")
        if not self.assertions and not self.successCriteria:
            raise Mistake("needs assertions, successCriteria or both")
        return self

    def id_at(self, position: int) -> str:
        return self.name or f"Simulation {position + 1}"

    def translated(self, position: int) -> Json:
        judge = [{"judge": self.successCriteria}] if self.successCriteria else []
        return {
            "id": self.id_at(position),
            **({"user": self.userMessage} if self.userMessage else {"scenario": self.userScenario}),
            "setup": [{"name": call.functionName, "input": call.arguments} for call in self.setup],
            "limits": {"turns": self.maxTurns, "conversation_seconds": self.maxDurationMs / 1000},
            "checks": [assertion.translated() for assertion in self.assertions] + judge,
        }


def _distinct_names(simulations: list[_Simulation]) -> list[_Simulation]:
    refuse_repeats((each.id_at(position) for position, each in enumerate(simulations)), "simulation", "name")
    return simulations


def recognises(data: Json) -> bool:
    return has_case_with(data, "userScenario", "userMessage", "assertions", "successCriteria") and not (
        has_case_with(data, "expectedCall")
    )


def translate(data: Json) -> Suite:
    adapter = TypeAdapter[list[_Simulation]](Annotated[list[_Simulation], AfterValidator(_distinct_names)])
    simulations = adapter.validate_python(data, context=LOOSE_OPERANDS)
    cases = [simulation.translated(position) for position, simulation in enumerate(simulations)]
    return Suite.model_validate({"limits": LIMITS, "cases": cases}, context=LOOSE_OPERANDS)
