"""Which calls an audit makes: those that the start page offers, then those that their outcomes call for."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from cdprecorder.plumbing.cdp import Params
from replay.cassette.records import Json
from replay.checks.effects.rules import ToolContract
from replay.files.names import safe_name
from replay.tool_inputs.found_values import Result, likeness
from replay.tool_inputs.from_schema import NoInput, checked, choices_in, made_from
from replay.trial.audit import AuditNote, LaterTool, PlannedCall

MOST_TOOLS = 200
_LONGEST_ROUTE, _MOST_RETRIES, _MOST_CHOICES = 6, 4, 12

# An `unasked` call is to a tool that may write, and that no contract has told us to call.
Permit = Literal["asked", "unasked", None]


@dataclass(frozen=True)
class Step:
    tool: str
    given: Json = None  # the contract's input
    borrows: bool = True  # values from the results of the steps before it
    full: bool = False  # with the optional fields too
    chosen: Json = None  # fields with a set value

    def input(self, schema: Json, results: Sequence[Result]) -> Json:
        """It is made anew in each context, where ids may differ."""
        if self.given is not None:
            return self.given
        return made_from(schema, results if self.borrows else (), full=self.full) | (self.chosen or {})


@dataclass(eq=False)
class Attempt:
    """One cassette: a call, after the calls that lead to it. The rest is filled in as it is recorded."""

    route: list[Step]
    step: Step
    definition: Params
    file: str
    unasked: bool
    input: Json = None
    results: list[Result] = field(default_factory=list)  # the input and output of each step
    seen: dict[str, Params] = field(default_factory=dict)  # every tool that the page offered
    offered: list[str] = field(default_factory=list)  # at the end
    answered: bool = False
    turned_down: bool = False  # the tool would not work with the input that we made up
    harmless: bool = False  # and did nothing that a rule could mind
    held: bool = False  # an unasked call wanted to send a request
    idle: bool = False  # it did nothing, and was given none of its optional fields
    moved: bool = False  # it changed the URL or the tools
    leaves: bool = False  # for a page that safe mode did not load

    @property
    def steps(self) -> list[Step]:
        return [*self.route, self.step]

    @property
    def leads_on(self) -> bool:
        return self.answered and not self.held and len(self.steps) < _LONGEST_ROUTE


class Planner:
    def __init__(self, contract: Mapping[str, ToolContract], selected: Sequence[str], *, safe: bool) -> None:
        self._contract, self._selected, self._safe = contract, selected, safe
        self._attempts: list[Attempt] = []
        self._problems: list[PlannedCall] = []
        self._later: dict[str, LaterTool] = {}
        self._placed: set[str] = set()  # the tools to which we know a way
        self._numbers: Counter[str] = Counter()
        self._varied: set[str] = set()

    def permit(self, tool: Params) -> Permit:
        name, hints = tool["name"], tool["annotations"] or {}
        rules = self._contract.get(name) or ToolContract()
        if rules.skip or name not in (self._selected or [name]):
            return None
        if hints.get("readOnly") is True or rules.execute:
            return "asked"
        return "unasked" if self._safe and not (self._contract or hints.get("consequential")) else None

    def first(self, tools: Sequence[Params]) -> list[Attempt]:
        for tool in tools:
            self._place(tool, [])
        return list(self._attempts)

    def next(self) -> list[Attempt]:
        """Once all the attempts so far have been made."""
        made = list(self._attempts)
        for attempt in sorted(made, key=lambda attempt: (attempt.unasked, len(attempt.route))):
            self._follow(attempt)
            self._vary(attempt)
        for tried in _by_tool(made).values():
            if all(each.turned_down for each in tried) and len(tried) <= _MOST_RETRIES:
                self._retry(tried, made)
        return self._attempts[len(made) :]

    def superseded(self) -> list[Attempt]:
        """Attempts that show nothing but that an input of ours was wrong, which one is enough to say."""
        return [
            each
            for tried in _by_tool(self._attempts).values()
            for each in (tried[1:] if all(each.turned_down for each in tried) else tried)
            if each.turned_down and each.harmless
        ]

    def note(self) -> AuditNote:
        superseded = self.superseded()
        calls = [
            PlannedCall(each.step.tool, each.file, turned_down=each.turned_down, leaves=each.leaves)
            for each in self._attempts
            if each not in superseded
        ]
        return AuditNote(plan=[*calls, *self._problems], later=list(self._later.values()))

    def _place(self, tool: Params, route: list[Step]) -> None:
        name, schema = tool["name"], tool["inputSchema"]
        self._placed.add(name)
        if not self.permit(tool):
            return
        given = (self._contract.get(name) or ToolContract()).given_inputs
        try:
            steps = [Step(name, checked(each, schema)) for each in given]
            if not steps:
                made_from(schema)
        except NoInput as problem:
            self._problems.append(PlannedCall(name, problem=str(problem)))
            return
        for step in steps or [Step(name, borrows=self._may_borrow(tool))]:
            self._add(route, step, tool)

    def _may_borrow(self, tool: Params) -> bool:
        """Where writes go through, a real id would have a real thing changed that nobody chose."""
        return self._safe or (tool["annotations"] or {}).get("readOnly") is True

    def _add(self, route: list[Step], step: Step, tool: Params) -> None:
        self._numbers[step.tool] += 1
        file = f"{safe_name(step.tool)}.{self._numbers[step.tool]}.cassette"
        self._attempts.append(Attempt(route, step, tool, file, self.permit(tool) == "unasked"))

    def _follow(self, attempt: Attempt) -> None:
        for name, tool in attempt.seen.items():
            if name in self._placed:
                continue
            reached = attempt.leads_on and len(self._placed) < MOST_TOOLS
            read_only = (tool["annotations"] or {}).get("readOnly") is True
            self._later[name] = LaterTool(name, [step.tool for step in attempt.steps], read_only, reached)
            if reached:
                self._place(tool, attempt.steps)

    def _vary(self, attempt: Attempt) -> None:
        step, tool = attempt.step, attempt.definition
        if step.given is not None or step.tool in self._varied or not self._may_borrow(tool):
            return
        if attempt.moved:  # a tool that goes to one of several views may reveal other tools in each
            choices = choices_in(tool["inputSchema"], attempt.input)[:_MOST_CHOICES]
            others = [replace(step, chosen=chosen) for chosen in choices]
        elif attempt.idle and not attempt.turned_down:
            others = [replace(step, full=True)]
        else:
            return
        self._varied.add(step.tool)
        for other in others:
            self._add(attempt.route, other, tool)

    def _retry(self, tried: list[Attempt], made: list[Attempt]) -> None:
        first = tried[0]
        for route, step, results in self._other_ways(first, made):
            with suppress(NoInput):
                given = step.input(first.definition["inputSchema"], results)
                is_new = all(
                    route != each.route or (given != each.input and step != each.step) for each in tried
                )
                if is_new and len(route) < _LONGEST_ROUTE:
                    self._add(route, step, first.definition)
                    return

    def _other_ways(
        self, first: Attempt, made: list[Attempt]
    ) -> Iterator[tuple[list[Step], Step, list[Result]]]:
        own, step = first.results[:-2], first.step
        if not step.borrows:
            return
        schema = first.definition["inputSchema"]
        scores = {
            each: likeness(schema, each.results) for each in made if each.leads_on and not each.turned_down
        }
        sources = sorted(
            filter(scores.get, scores), key=lambda each: (-scores[each], each.unasked, len(each.route))
        )
        for full in (False, True):
            if full:
                yield first.route, replace(step, full=True), own
            for source in sources:
                rest = [
                    each
                    for each in first.route
                    if each not in source.steps and step.tool not in source.offered
                ]
                yield (
                    [*source.steps, *rest],
                    replace(step, full=full),
                    [*source.results, *(own if rest else ())],
                )
        yield first.route, replace(step, borrows=False), own


def _by_tool(attempts: list[Attempt]) -> dict[str, list[Attempt]]:
    found: dict[str, list[Attempt]] = {}
    for attempt in attempts:
        found.setdefault(attempt.step.tool, []).append(attempt)
    return found
