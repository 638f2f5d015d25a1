"""The smallest check that passes every good run and fails a fault's mutants."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

from pydantic import ValidationError

from replay.baseline.inference import checks_for
from replay.baseline.loosening import ANY, loosened
from replay.baseline.write_matchers import holds_any, only_around
from replay.cassette.records import Json
from replay.cassette.redaction.printing import in_this_environment
from replay.checks.call_results import as_told
from replay.checks.check import Check
from replay.checks.effects.matcher import Ignored
from replay.checks.evidence import Settings
from replay.checks.matcher import is_object
from replay.grading.trial import run_check
from replay.mutation.mutant import Mutant
from replay.mutation.original import Original
from replay.suites.model import Case
from replay.trial.trial import Trial
from replay.trial.values import opened

_CARRIED = ("body", "value")
_OUTCOME = ("status", "response")
_COUNTS = ("at_most", "at_least")
_MOST_LINES_TRIED = 8
_PLAIN_ID = re.compile(r"[A-Za-z][A-Za-z_-]*")


class Remedy(NamedTuple):
    check: Json
    ignores_timers: bool  # the good runs pass it only with `ignore: [timer]`


class Remedies:
    """For one case. Most candidates are pieces of the baseline of its good runs."""

    def __init__(self, originals: Sequence[Original], settings: Settings) -> None:
        self._originals = originals
        self._settings = {
            False: settings,
            True: replace(settings, ignore=[*settings.ignore, Ignored(kind="timer")]),
        }
        self._checks: dict[str, Check | None] = {}
        self._passed: dict[tuple[str, bool], bool] = {}

    def against(self, mutants: Sequence[Mutant]) -> Remedy | None:
        first = mutants[0].trial()
        for written in self._worth_trying(mutants[0], first):
            key = json.dumps(written, sort_keys=True)
            check = self._check(key, written)
            if check and run_check(check, first, self._settings[False]).verdict == "fail":
                for ignores_timers, settings in self._settings.items():
                    others = (run_check(check, each.trial(), settings).verdict for each in mutants[1:])
                    if self._passes(key, check, ignores_timers) and all(each == "fail" for each in others):
                        return Remedy(json.loads(json.dumps(written)), ignores_timers)
        return None

    def _worth_trying(self, mutant: Mutant, trial: Trial) -> Iterator[Json]:
        """What the site was sent says more than what the agent asked for, and that more than the page."""
        yield from mutant.remedies
        yield from self._pieces
        yield from showing(mutant.original, mutant.original.lines_missing_from(trial))
        yield from sorted(
            self._baseline, key=lambda check: "calls" in check
        )  # an exact list is the most brittle

    def _check(self, key: str, written: Json) -> Check | None:
        if in_this_environment().text(key) != key:  # it would put a secret into the suite
            return None
        if key not in self._checks:
            try:
                self._checks[key] = Case.model_validate({"id": "trial", "checks": [written]}).checks[0]
            except ValidationError:  # a piece of a rule need not be a rule
                self._checks[key] = None
        return self._checks[key]

    def _passes(self, key: str, check: Check, ignores_timers: bool) -> bool:
        if (key, ignores_timers) not in self._passed:
            results = (
                run_check(check, each.trial, self._settings[ignores_timers]) for each in self._originals
            )
            self._passed[key, ignores_timers] = all(result.verdict == "pass" for result in results)
        return self._passed[key, ignores_timers]

    @cached_property
    def _baseline(self) -> list[Json]:
        return checks_for([each.trial for each in self._originals], lambda _: None)

    @cached_property
    def _pieces(self) -> list[Json]:
        whole, run = self._baseline, self._originals[0].run
        values = [*run.values, *run.short_values.values()]
        effects = [check["effects"] for check in whole if "effects" in check]
        nodes = (node for check in whole for node in check.get("calls", ()))
        calls = [call for node in nodes for call in node.get("unordered", [node]) if not call.get("optional")]
        return [
            *(piece for rules in effects for piece in _of_required_writes(rules, values)),
            *_of_calls(calls[::-1]),
            *self._of_results(),
            *({"effects": _loosely(rules, values)} for rules in effects if "strict" in rules),
            *(
                {"effects": {"require": [rule]} | _drafts(rules)}
                for rules in effects
                for rule in rules.get("require", ())
            ),
            *(check for check in whole if "no_effect" in check),
        ]

    def _of_results(self) -> Iterator[Json]:
        """A result that says no has other fields than a good one, or other words."""
        for name in dict.fromkeys(call.name for call in self._originals[0].calls):
            lasts = [(each, calls[-1]) for each in self._originals if (calls := each.trial.calls_to(name))]
            told = [
                each.run.sample(opened(as_told(call.status, call.output, call.error))) for each, call in lasts
            ]
            result = loosened(told)
            shape = dict.fromkeys(list(result)[:1], ANY) if is_object(result) else {"$type": "array"}
            given = loosened([each.run.sample(call.input) for each, call in lasts])
            for output, which in product((shape, {"$type": "string"}, result), ({}, {"input": given})):
                yield {"calls": [{"name": name, **which, "output": output}], "extra_calls": True}
            yield {"call_count": {name: {"$lte": max(len(each.trial.calls_to(name)) for each, _ in lasts)}}}
        yield {"max_tool_errors": 0}


def showing(original: Original, lines: Sequence[str]) -> Iterator[Json]:
    """A field may show the same text, so each is also sought in the nearest element that has an id."""
    lines, page = lines[:_MOST_LINES_TRIED], original.trial.page()
    yield from ({"dom": {"shows": [line]}} for line in lines)
    named = [
        each for each in (page.select("[id]") if page else []) if _PLAIN_ID.fullmatch(each.attributes["id"])
    ]
    for line in lines:
        if holder := next((each for each in reversed(named) if line in each.text), None):
            yield {"dom": {"selector": f"#{holder.attributes['id']}", "text": {"$contains": line}}}


def _of_required_writes(rules: Json, values: Iterable[str]) -> Iterator[Json]:
    """Each says one thing more than the address. The last write comes first, as it is the most likely the task."""
    required, given = rules.get("require", [])[::-1], list(values)
    pieces = [
        *(_place(rule) for rule in required),
        *(_place(rule) | _some(rule, _OUTCOME[:count]) for count in (1, 2) for rule in required),
        *(_with_values(rule, [value]) for rule in required for value in given if holds_any(rule, [value])),
        *(_with_values(rule, given) | _some(rule, _COUNTS) for rule in required),
    ]
    return ({"effects": {"require": [piece]} | _drafts(rules)} for piece in pieces)


def _loosely(rules: Json, values: Iterable[str]) -> Json:
    """No other write, whatever else these hold."""
    required = [_with_values(rule, list(values)) for rule in rules.get("require", ())]
    return {
        name: required if name == "require" else rule
        for name, rule in rules.items()
        if name != "other_fields"
    }


def _of_calls(calls: Sequence[Json]) -> Iterator[Json]:
    yield from ({"called": [call["name"]]} for call in calls)
    for call in calls:
        inputs = call.get("input", {}).items() if is_object(call.get("input")) else ()
        for more in (*({"input": {key: value}} for key, value in inputs), _some(call, ("status", "output"))):
            yield {"calls": [{"name": call["name"], **more}], "extra_calls": True}


def _place(rule: Json) -> dict[str, Json]:
    return {name: value for name, value in rule.items() if name not in (*_CARRIED, *_OUTCOME, *_COUNTS)}


def _with_values(rule: Json, values: Sequence[str]) -> dict[str, Json]:
    """A message that holds none of them is known only by its other fields, so it keeps those."""
    held = {
        name: only_around(rule[name], values, beside=False)
        for name in _CARRIED
        if name in rule and holds_any(rule[name], values)
    }
    return _place(rule) | (held or _some(rule, _CARRIED))


def _some(rule: Json, names: Sequence[str]) -> dict[str, Json]:
    return {name: rule[name] for name in names if name in rule}


def _drafts(rules: Json) -> dict[str, Json]:
    return _some(rules, ["drafts"])
