"""The `critics` check: partial credit for the agent's calls, as Arcade Evals gives it."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from statistics import fmean
from typing import NamedTuple, Self

from pydantic import Field, NonNegativeFloat, model_validator

from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Json, ToolAdded
from replay.checks.check import Check
from replay.checks.critics.critic import FUZZY_WEIGHTS, AnyCritic
from replay.checks.critics.pairing import best_pairs
from replay.checks.evidence import Evidence
from replay.checks.finding import Finding
from replay.checks.matcher import shown
from replay.checks.strict_model import Mistake, Model, Text
from replay.checks.suite_secrets import under
from replay.checks.tool_names import is_near_miss

_ROUNDING = 1e-9


class Rubric(Model):
    fail_threshold: float = Field(0.8, ge=0, le=1)
    warn_threshold: float = Field(0.9, ge=0, le=1)
    fail_on_tool_selection: bool = True
    fail_on_tool_call_quantity: bool = True
    tool_selection_weight: NonNegativeFloat = 1.0

    def passes(self, score: float) -> bool:
        return score + _ROUNDING >= self.fail_threshold

    def warns(self, score: float) -> bool:
        """Between the two thresholds, whichever is the higher."""
        return self.passes(score) != (score + _ROUNDING >= self.warn_threshold)


class ScoredCall(Model):
    name: Text
    input: dict[str, Json] = Field(default_factory=dict)


class Scoring(Model):
    calls: list[ScoredCall]
    fields: dict[str, AnyCritic] = Field(default_factory=dict)
    rubric: Rubric = Field(default_factory=lambda: Rubric.model_validate({}))

    @model_validator(mode="after")
    def _can_be_scored(self) -> Self:
        for position, call in enumerate(self.calls):
            for name, critic in self.fields.items():
                if (value := call.input.get(name)) is not None and not critic.reads(value):
                    raise Mistake(
                        f"a {critic.kind} critic cannot read this", "calls", position, "input", name
                    )
        if not self.rubric.tool_selection_weight + sum(self.weights.values()):
            raise Mistake("every weight is 0, so nothing would be scored", "rubric")
        return self

    @cached_property
    def weights(self) -> dict[str, float]:
        given = {name: critic.weight for name, critic in self.fields.items()}
        numbers = {
            name: FUZZY_WEIGHTS[each] if isinstance(each, str) else each for name, each in given.items()
        }
        total = sum(numbers.values()) if any(isinstance(each, str) for each in given.values()) else 1
        return {name: number / total for name, number in numbers.items()}


class _Side(NamedTuple):
    """An expected or an actual call, with its defaults filled in."""

    tool: str
    input: dict[str, Json]
    redacted: frozenset[str]  # fields
    id: str = ""


class _Pair(NamedTuple):
    expected: _Side
    actual: _Side
    scores: dict[str, float | None]  # None where the actual value is redacted

    @property
    def same_tool(self) -> bool:
        return self.expected.tool == self.actual.tool


class Critics(Check):
    """Pairs the agent's calls with the expected ones, in any order, and scores their inputs."""

    kind = "critics"
    critics: Scoring

    @cached_property
    def expected(self) -> Json:
        return self.critics.model_dump(exclude_unset=True, include={"calls", "rubric"})

    def grade(self, evidence: Evidence) -> Finding:
        result = self._unscored(evidence) or self._scored(evidence)
        result.actual = [{"name": call.name, "input": call.input} for call in evidence.agent_calls]
        return result

    def _unscored(self, evidence: Evidence) -> Finding | None:
        """The finding, if the number or the names of the calls settle it."""
        wanted, made, rubric = self.critics.calls, evidence.agent_calls, self.critics.rubric
        cited, gaps = [call.id for call in made], evidence.gaps("calls")
        miscount = f"the number of calls is {len(made)}, expected {len(wanted)}"
        if (rubric.fail_on_tool_call_quantity or not wanted) and len(made) > len(wanted):
            return Finding(False, miscount, cited, subject="too many calls", witnessed=True, score=0.0)
        if gaps:
            return Finding(None, f"the calls cannot be scored: {evidence.blame(gaps[0])}", cited)
        if hidden := [call.id for call in made if is_redacted(call.name)]:
            return Finding(None, f"the name of {hidden[0]} is redacted", hidden)
        offered = {_folded(tool.name) for tool in evidence.definitions}
        if doubt := evidence.misspelling(call.name for call in wanted if _folded(call.name) not in offered):
            return Finding(None, doubt, cited)
        if doubt := self._misspelt_field(evidence):
            return Finding(None, doubt, cited)
        if len(made) != len(wanted) and (rubric.fail_on_tool_call_quantity or not made):
            return Finding(False, miscount, cited, subject="too few calls", score=0.0)
        if not wanted:
            return Finding(True, "no call was made", cited, score=1.0)
        a, b = Counter(_folded(call.name) for call in wanted), Counter(_folded(call.name) for call in made)
        if rubric.fail_on_tool_selection and a - b and b - a:
            names = shown([call.name for call in made]), shown([call.name for call in wanted])
            message = "the tools called are {}, expected {}".format(*names)
            stray = next(call.name for call in made if _folded(call.name) in b - a)
            return Finding(False, message, cited, subject=f"{stray} was not expected", score=0.0)
        return None

    def _misspelt_field(self, evidence: Evidence) -> str | None:
        """A field that neither call has would score 1."""
        known = dict.fromkeys(name for call in self.critics.calls for name in call.input)
        if self.critics.fields.keys() <= known.keys():
            return None
        for call in evidence.agent_calls:
            known |= dict.fromkeys(_side(call.name, call.input, call.tool).input)
        for name in (name for name in self.critics.fields if name not in known):
            for other in known:
                if other not in self.critics.fields and is_near_miss(name.partition(".")[0], other):
                    return f"no call has the field {name!r}; did you mean {other!r}?"
        return None

    def _scored(self, evidence: Evidence) -> Finding:
        rubric, made = self.critics.rubric, []
        tools = {_folded(tool.name): tool for tool in evidence.definitions}
        for call in evidence.agent_calls:
            given = dict.fromkeys(self.critics.fields, call.input) if is_redacted(call.input) else call.input
            made.append(_side(call.name, given, call.tool, call.id))
        wanted = [_side(call.name, call.input, tools.get(_folded(call.name))) for call in self.critics.calls]
        table = [[self._pair(expected, actual) for actual in made] for expected in wanted]
        score, pairs = self._best(table, redacted=0)
        cited = [pair.actual.id for pair in pairs]
        if refused := next(
            (call for call in evidence.agent_calls if call.refused and call.id in cited), None
        ):
            message = f"{refused.id} never reached its tool: {refused.error}"
            subject = f"a call to {refused.name} never reached the tool"
            return Finding(False, message, cited, subject=subject, score=0.0)
        doubtful = any(None in pair.scores.values() for row in table for pair in row)
        if doubtful and not rubric.passes(score) and rubric.passes(self._best(table, redacted=1)[0]):
            return Finding(None, "the score depends on a value that is redacted", cited)
        detail, subject = self._weakest(pairs)
        return Finding(
            rubric.passes(score),
            f"the calls score {score:.4g}, and need {rubric.fail_threshold:g}{detail}",
            cited,
            subject=subject,
            score=round(score, 12),
            critics={name: fmean(pair.scores[name] or 0 for pair in pairs) for name in self.critics.fields},
            warning=rubric.warns(score),
        )

    def _pair(self, expected: _Side, actual: _Side) -> _Pair:
        scores: dict[str, float | None] = {}
        for name, critic in self.critics.fields.items():
            wanted, given = expected.input.get(name), actual.input.get(name)
            if name in actual.redacted:
                scores[name] = None
            else:
                scores[name] = 1.0 if wanted is None and given is None else critic.score(wanted, given)
        return _Pair(expected, actual, scores)

    def _best(self, table: list[list[_Pair]], redacted: float) -> tuple[float, list[_Pair]]:
        """The best pairing and its score, if each redacted value scores `redacted`."""
        weights, rubric = self.critics.weights, self.critics.rubric
        most = rubric.tool_selection_weight + sum(weights.values())

        def gain(pair: _Pair) -> float:
            earned = (
                weights[name] * (redacted if each is None else each) for name, each in pair.scores.items()
            )
            return (rubric.tool_selection_weight * pair.same_tool + sum(earned)) / most

        def paired(bonus: float) -> tuple[float, list[_Pair]]:
            gains = [[gain(pair) + bonus * pair.same_tool for pair in row] for row in table]
            pairs = [table[row][column] for row, column in best_pairs(gains)]
            return fmean(map(gain, pairs)), pairs

        score, pairs = paired(_ROUNDING)
        if rubric.fail_on_tool_selection and rubric.passes(score) and not all(p.same_tool for p in pairs):
            return paired(len(table) + 1)  # a pass cannot rest on inputs that went to the wrong tool
        return score, pairs

    def _weakest(self, pairs: Sequence[_Pair]) -> tuple[str, str]:
        """The end of the message, and the subject."""
        if crossed := next((pair for pair in pairs if not pair.same_tool), None):
            return f"; {crossed.actual.id} is not a call to the expected tool", "the wrong tool was called"
        losses = [
            ((1 - score) * self.critics.weights[name], name, pair)
            for pair in pairs
            for name, score in pair.scores.items()
            if score is not None and score + _ROUNDING < 1
        ]
        if not losses:
            return "", "the calls score too low"
        _, name, (expected, actual, _) = max(losses, key=lambda loss: loss[0])
        wanted = under(name, expected.input.get(name))
        detail = f"; {name} in {actual.id} is {shown(actual.input.get(name))}, expected {shown(wanted)}"
        tool = next(call.name for call in self.critics.calls if _folded(call.name) == expected.tool)
        return detail, f"{tool}: input.{name} differs"


def _folded(name: str) -> str:
    return re.sub("[-.]", "_", name.lower())


def _side(name: str, given: Json, tool: ToolAdded | None, identity: str = "") -> _Side:
    filled = dict(given) if isinstance(given, dict) else {}
    properties = tool.input_schema.get("properties") if tool and isinstance(tool.input_schema, dict) else None
    for field, schema in properties.items() if isinstance(properties, dict) else ():
        if filled.get(field) is None and isinstance(schema, dict):
            filled[field] = schema.get("default")
    redacted = frozenset(
        field for field, value in filled.items() if is_redacted(json.dumps(value, default=repr))
    )
    return _Side(_folded(name), filled, redacted, identity)
