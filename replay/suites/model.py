"""The suite model. Our own YAML and JSON files have exactly this shape."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self
from urllib.parse import urljoin

from pydantic import Field, model_validator

from replay.cassette.records import Json
from replay.checks.calls.check import Calls
from replay.checks.calls.expected import ExpectedCall
from replay.checks.effects.checks import EffectCheck
from replay.checks.effects.matcher import Ignoring, Matcher
from replay.checks.effects.scope import Traffic
from replay.checks.kinds import AnyCheck
from replay.checks.strict_model import Mistake, Model, Text, refuse_repeats
from replay.checks.suite_secrets import without_secrets
from replay.errors import InputError
from replay.suites.judge_setting import JudgeSetting
from replay.suites.run_settings import (
    AgentModel,
    BrowserSettings,
    Condition,
    ContextMessage,
    Limits,
    ToolCall,
    ToolSource,
)
from replay.suites.tree import Node
from replay.text.words import suggestion


@dataclass(frozen=True, slots=True)
class Source:
    """The file that a suite was read from."""

    file: Path
    document: Node | None = None  # None for Python
    function: str = ""  # which of a Python file's suites it is


class Case(Model):
    id: Text
    any_cassette: bool = False  # also grades the cassettes that name a case which the suite lacks
    name: Text | None = None
    url: Text | None = None
    system: str | None = None
    messages: list[ContextMessage] = Field(default_factory=list)
    user: str | None = None  # one message, sent as it stands
    scenario: Text | None = None  # a brief for a model that plays the user
    setup: list[ToolCall] = Field(default_factory=list)
    faults: list[Text] = Field(default_factory=list)  # for the hooks to arm
    conditions: list[Text] = Field(default_factory=list)  # those that it runs under, if not all
    limits: Limits | None = None
    checks: list[AnyCheck] = Field(default_factory=list)
    accepted_misses: dict[Text, Text] = Field(default_factory=dict)  # faults that `mutate` may find, and why
    tags: dict[str, str] = Field(default_factory=dict)
    metadata: dict[str, Json] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _one_user(self) -> Self:
        if self.user is not None and self.scenario is not None:
            raise Mistake("give `user` or `scenario`, not both", "scenario")
        return self

    @cached_property
    def expected_calls(self) -> list[ExpectedCall]:
        """Those of its `calls` checks, in written order."""
        return [call for check in self.checks if isinstance(check, Calls) for call in check.singles]

    @cached_property
    def traffic(self) -> Traffic:
        """Its suite's `reads` and `ignore`."""
        return Traffic()

    @cached_property
    def definition(self) -> str:
        """A hash of what the case says, however its file is laid out.

        A function counts by its name. The suite's `reads` and `ignore` count where a check follows them.
        """
        follows = any(isinstance(check, EffectCheck) for check in self.checks)
        said = self.model_dump(exclude_unset=True, exclude={"accepted_misses"})
        return _hashed(said | (self.traffic.written if follows else {}))

    @cached_property
    def python_hash(self) -> str | None:
        """Of the code of its Python checks and critics. It is apart from `definition`, which 0.1.0 wrote too."""
        if not (functions := list(_functions(self.checks))):
            return None
        from replay.checks.python_hash import python_hash

        return python_hash(functions)

    @cached_property
    def field_hashes(self) -> dict[str, str]:
        """Of each field that is given and shapes a trial. A password in one cannot be guessed from them."""
        shaping = {"url", "system", "messages", "user", "scenario", "setup", "faults"}
        given = self.model_dump(include=shaping, exclude_defaults=True)
        return {name: _hashed(without_secrets(value)) for name, value in given.items()}


def _functions(value: object) -> Iterator[object]:
    if isinstance(value, Model):
        if "python" in value.model_fields_set:
            yield getattr(value, "function", None)
        value = [getattr(value, name) for name in sorted(value.model_fields_set)]
    if isinstance(value, dict):
        value = [value[key] for key in sorted(value, key=str)]
    for each in value if isinstance(value, list) else ():
        yield from _functions(each)


def _name(value: object) -> str:
    """An object's address differs from one process to the next."""
    return getattr(value, "__qualname__", None) or re.sub(r" at 0x[0-9a-fA-F]+", "", str(value))


def _hashed(value: Json) -> str:
    text = json.dumps(value, sort_keys=True, default=_name)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


class Suite(Model):
    json_schema: str | None = Field(default=None, alias="$schema")
    name: Text | None = None
    url: Text | None = None
    limits: Limits | None = None
    judge: JudgeSetting | None = None
    provider: AgentModel | None = None
    browser: BrowserSettings | None = None
    tools: ToolSource | None = None  # in place of a page
    conditions: list[Condition] = Field(default_factory=list)
    hooks: Text | None = None  # a Python file
    parallel: bool | None = None  # whether trials may overlap; by default, unless hooks touch shared state
    metadata_only: bool = False  # record no payloads
    reads: list[Matcher] = Field(default_factory=list)  # effects that look like writes and are not
    ignore: list[Ignoring] = Field(default_factory=list)  # effects that no check sees
    accepted_misses: dict[Text, Text] = Field(default_factory=dict)  # in every case
    cases: list[Case] = Field(min_length=1)
    metadata: dict[str, Json] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _share_traffic(self) -> Self:
        if self.reads or self.ignore:
            traffic = Traffic(self.reads, self.ignore)
            for position, case in enumerate(self.cases):
                self.cases[position] = copy = case.model_copy()
                copy.__dict__.pop("definition", None)
                copy.__dict__["traffic"] = traffic
        return self

    @model_validator(mode="after")
    def _sound_ids(self) -> Self:
        known = [condition.id for condition in self.conditions]
        refuse_repeats((case.id for case in self.cases), "case", "id", "cases")
        refuse_repeats(known, "condition", "id", "conditions")
        for position, case in enumerate(self.cases):
            if unknown := next((name for name in case.conditions if name not in known), None):
                raise Mistake(f"the suite has no condition {unknown!r}", "cases", position, "conditions")
        return self

    @cached_property
    def _by_id(self) -> dict[str, Case]:
        return {case.id: case for case in self.cases}

    @cached_property
    def python_hashes(self) -> dict[str, str | None]:
        """Taken together before any check runs, since a check may alter what it or another closes over."""
        return {case.id: case.python_hash for case in self.cases}

    @cached_property
    def source(self) -> Source | None:
        """None for a suite that was not read from a file."""
        return None

    def read_from(self, source: Source) -> Self:
        self.__dict__["source"] = source
        return self

    def case(self, wanted: str | None) -> Case:
        """The case with this id or name. A suite with one case needs neither."""
        if wanted is None:
            if len(self.cases) > 1:
                raise InputError(
                    f"it names no case and the suite has {len(self.cases)}; choose one with --case"
                )
            return self.cases[0]
        if case := self._by_id.get(wanted.strip()):
            return case
        named = [case for case in self.cases if case.name == wanted.strip()]
        if len(named) > 1:
            ids = ", ".join(repr(case.id) for case in named)
            raise InputError(f"{len(named)} cases are named {wanted!r}; use one of their ids: {ids}")
        named = named or [case for case in self.cases if case.any_cassette]
        if not named:
            known = (name for case in self.cases for name in (case.id, case.name) if name)
            raise InputError(f"the suite has no case {wanted!r}; {suggestion(wanted, dict.fromkeys(known))}")
        return named[0]

    def start_url(self, case: Case) -> str | None:
        try:
            return urljoin(self.url or "", case.url) if case.url else self.url
        except ValueError:  # `run` refuses such a case
            return None

    def limits_of(self, case: Case) -> Limits:
        """The case's own limits, then the suite's, then the defaults."""
        given = [limits.model_dump(exclude_unset=True) for limits in (self.limits, case.limits) if limits]
        return Limits(**{name: value for limits in given for name, value in limits.items()})
