"""The differences between two runs, in the order in which they came about."""

import bisect
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import msgspec

from replay.cassette.records import Subject, ToolAdded
from replay.diff.effects import Placed, effect_mismatch, is_offline, pair_effects, worth_comparing
from replay.diff.ids import differing_ids, ids_in, looks_made_up, receipts_in
from replay.diff.pages import page_mismatch
from replay.diff.steps import Pair, align, describe, given_by, name_of, steps_of
from replay.diff.values import Comparer
from replay.trial.calls import Call
from replay.trial.effects import READ_METHODS
from replay.trial.noise import Noise, random_words, supplied_words
from replay.trial.steps import Step, time_of
from replay.trial.trial import Trial

Kind = Literal[
    "tools",
    "description",
    "schema",
    "call",
    "action",
    "argument",
    "result",
    "effect",
    "page",
    "answer",
    "ending",
    "gap",
]
_ORDER = {
    kind: rank
    for rank, kind in enumerate(("tools", "description", "schema", "call", "action", "argument", "result"))
}
_TOOL_FIELDS: dict[str, Kind] = {
    "description": "description",
    "input_schema": "schema",
    "annotations": "schema",
}
_READS = re.compile(r"get|list|search|find|look|read|show|view", re.IGNORECASE)
_COMPARED: tuple[Subject, ...] = ("tools", "calls", "actions", "network", "effects", "dom")


class Difference(msgspec.Struct):
    a: str | None  # evidence ids
    b: str | None
    message: str
    kind: Kind
    step: int  # an index into `Diff.steps`: -1 before the first, and their number after the last


class Diff(msgspec.Struct):
    same: bool
    first_difference: Difference | None
    differences: list[Difference]
    steps: list[tuple[str | None, str | None]]  # the evidence ids of the calls and actions, aligned


def diff(a: Trial, b: Trial, *, until: float = math.inf) -> Diff:
    """With `until`, only what A did before that moment counts, and the endings are not compared."""
    comparison = _Comparison(a, b, until)
    found = sorted(comparison.differences(), key=lambda each: (each.step, _ORDER.get(each.kind, len(_ORDER))))
    return Diff(not found, found[0] if found else None, found, [_ids(pair) for pair in comparison.pairs])


def _ids(pair: Pair) -> tuple[str | None, str | None]:
    return pair[0].id if pair[0] else None, pair[1].id if pair[1] else None


class _Comparison:
    def __init__(self, a: Trial, b: Trial, until: float) -> None:
        self._trials, self._until = (a, b), until
        lasting = frozenset((random_words(a) & random_words(b)) | supplied_words(a) | supplied_words(b))
        self._comparer = Comparer(*(replace(Noise.of(trial), lasting=lasting) for trial in self._trials))
        self._earlier: tuple[set[str], set[str]] = set(), set()  # the ids that each run has come across
        steps = [step for step in steps_of(a) if time_of(step) < until]
        self.pairs = align(steps, steps_of(b), (self._comparer.a, self._comparer.b))

    def differences(self) -> Iterator[Difference]:
        told: set[str] = set()
        for old, new in zip(*map(_receipts_after_writes, self._trials), strict=False):
            for name in old.keys() & new.keys():
                self._comparer.ids.add(old[name], new[name])
        for place, (a, b) in enumerate(self.pairs):
            if a and b:
                yield from self._tools(place, (time_of(a), time_of(b)), (a.id, b.id), told)
            for kind, message in self._step(a, b):
                yield Difference(*_ids((a, b)), message, kind, place)
            for earlier, step in zip(self._earlier, (a, b), strict=True):
                if isinstance(step, Call):
                    earlier |= ids_in([step.input, step.output])
        yield from self._effects()
        if self._until == math.inf:
            # With no pair of steps, the tools differed before either run did anything.
            end = len(self.pairs) if any(a and b for a, b in self.pairs) else -1
            yield from self._tools(
                end, (self._trials[0].duration, self._trials[1].duration), (None, None), told
            )
            yield from self._ending()

    def _tools(
        self, place: int, moments: tuple[float, float], ids: tuple[str | None, str | None], told: set[str]
    ) -> Iterator[Difference]:
        a, b = (
            {tool.name: tool for tool in _offered(trial, moment)}
            for trial, moment in zip(self._trials, moments, strict=True)
        )
        for name in (name for name in a | b if name not in told):
            found: list[tuple[Kind, object]] = []
            if name in a and name in b:
                for field, kind in _TOOL_FIELDS.items():
                    values = getattr(a[name], field), getattr(b[name], field)
                    found.append(
                        (kind, self._comparer.mismatch(*values, f"{name}: {field.replace('_', ' ')}"))
                    )
            elif not self._comes_soon(name, int(name in a), moments):
                found.append(("tools", f"the tool {name} is on offer only in {'A' if name in a else 'B'}"))
            for kind, problem in found:
                if problem:
                    told.add(name)
                    yield Difference(*ids, str(problem), kind, place)

    def _comes_soon(self, name: str, side: int, moments: tuple[float, float]) -> bool:
        """A quick agent can act before a page has registered its last tool."""
        return any(tool.name == name for tool in self._trials[side].tools_at(moments[side] + 0.5))

    def _step(self, a: Step | None, b: Step | None) -> Iterator[tuple[Kind, str]]:
        kind: Kind = "call" if isinstance(a, Call) or isinstance(b, Call) else "action"
        if not (a and b):
            only = a or b
            assert only
            yield kind, f"only {'A' if a else 'B'} {describe(only)}"
        elif name_of(a) != name_of(b) and self._comparer.mismatch(list(name_of(a)), list(name_of(b)), ""):
            yield kind, f"A {describe(a)}, but B {describe(b)}"
        elif isinstance(a, Call) and isinstance(b, Call):
            if found := self._comparer.mismatch(a.input, b.input, f"{a.name}: input"):
                yield "argument", str(found)
            self._learn_ids(a, b)
            for field in ("status", "error", "output", "later_outputs"):
                if found := self._comparer.mismatch(
                    getattr(a, field), getattr(b, field), f"{a.name}: {field}"
                ):
                    yield (
                        "result",
                        f"{found}{f' ({a.error or b.error})' if field == 'status' and (a.error or b.error) else ''}",
                    )
                    break
        elif not (isinstance(a, Call) or isinstance(b, Call)):
            if found := self._comparer.mismatch(given_by(a), given_by(b), f"the text of {a.target}"):
                yield "argument", str(found)
            if found := self._comparer.mismatch(a.error, b.error, f"the error at {a.target}"):
                yield "result", str(found)

    def _learn_ids(self, a: Call, b: Call) -> None:
        """An id is made up if it is new to its run, and is a receipt's, or of what was written, or random."""
        targets = [effect.target for effect in self._trials[0].effects_of(a) if effect.mutating]
        # `addProductToCart` makes no product.
        write = " ".join([re.split(r"_to_|To(?=[A-Z])", a.name)[-1], *targets]) if targets else ""
        only_reads = not write and (_READS.match(a.name) or a.read_only)
        given, lasting = ids_in([a.input, b.input]), self._comparer.a.lasting
        for pair in differing_ids(a.output, b.output):
            old, new = pair.old, pair.new
            is_receipt = pair.is_of_a_receipt() and not only_reads
            known = old in self._earlier[0] or new in self._earlier[1] or {old, new} & given
            # A counter's 7 may have been something else's id before.
            if {old, new} & lasting or (known and not (is_receipt and old.isdigit())):
                continue
            if (
                is_receipt
                or (write and pair.is_made_by(write))
                or (looks_made_up(old) and looks_made_up(new))
            ):
                self._comparer.ids.add(old, new)

    def _placed(self, side: int) -> list[Placed]:
        steps = [(step, place) for place, pair in enumerate(self.pairs) if (step := pair[side])]
        of_step = {step.id: place for step, place in steps}
        times, places = [time_of(step) for step, _ in steps], [-1, *(place for _, place in steps)]
        # Chrome tells of no cookie in a response that it was handed from a recording.
        offline = any(map(is_offline, self._trials))
        return [
            (
                next(
                    (of_step[step] for step in effect.cause.steps if step in of_step),
                    places[bisect.bisect(times, effect.at)],
                ),
                effect,
            )
            for effect in self._trials[side].effects
            if worth_comparing(effect) and (side or effect.at < self._until)
            if not (offline and effect.operation == "response.set-cookie")
        ]

    def _effects(self) -> Iterator[Difference]:
        for place, a, b in pair_effects(self._placed(0), self._placed(1), self._trials, self._comparer):
            if a and b:
                found = effect_mismatch(a, b, self._trials, self._comparer)
                message = str(found) if found else ""
            elif only := a or b:
                step = self.pairs[place][bool(b)] if place >= 0 else None
                cause = f"{step.name}: " if isinstance(step, Call) and only.calls else ""
                message = f"{cause}{only.operation} {only.target} happens only in {'A' if a else 'B'}"
            if message:
                steps = _ids(self.pairs[place]) if place >= 0 else (None, None)
                yield Difference(a.id if a else steps[0], b.id if b else steps[1], message, "effect", place)

    def _ending(self) -> Iterator[Difference]:
        (a, b), end = self._trials, len(self.pairs)
        first, second = a.page(), b.page()
        if (
            first
            and second
            and not (first.gaps or second.gaps)
            and (found := page_mismatch(first, second, self._comparer))
        ):
            yield Difference(first.id, second.id, f"on the final page, {found}", "page", end)
        if None not in (a.answer, b.answer) and (
            found := self._comparer.mismatch(a.answer, b.answer, "the answer")
        ):
            yield Difference(None, None, str(found), "answer", end)
        reasons = [_ending_of(trial) for trial in self._trials]
        if found := self._comparer.mismatch(reasons[0], reasons[1], "the ending"):
            yield Difference(None, None, str(found), "ending", end)
        for name, trial in zip("AB", self._trials, strict=True):
            lost = [gap for gap in trial.gaps(*_COMPARED) if gap.cause not in ("no_browser", "pending_work")]
            if lost:
                yield Difference(
                    None, None, f"{name} cannot be compared in full: {lost[0].reason}", "gap", end
                )


def _receipts_after_writes(trial: Trial) -> Iterator[dict[str, str]]:
    """A form's answer is often a redirect to what it made."""
    writes = {request.sent.number for request in trial.requests if request.method not in READ_METHODS}
    return (receipts_in(request.url) for request in trial.requests if request.sent.redirected_from in writes)


def _offered(trial: Trial, moment: float) -> list[ToolAdded]:
    """At the end, a tab may have closed and taken its tools with it, so all that were ever offered count."""
    return trial.tools if moment == trial.duration else trial.tools_at(moment)


def _ending_of(trial: Trial) -> str:
    return "finished" if trial.finished else trial.ending
