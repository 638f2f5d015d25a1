"""Going through two runs side by side: their tools, steps, effects and endings."""

import json
import math
import re
from collections.abc import Iterator

from replay.cassette.placeholders import PLACEHOLDER, is_placeholder
from replay.cassette.records import Action, Subject
from replay.diff.effects import EffectComparison
from replay.diff.findings import Finding, Kind, Leeway, Weight
from replay.diff.ids import differing_ids, ids_in, is_id_key, looks_made_up, receipts_in
from replay.diff.pages import page_findings
from replay.diff.routines import Routines
from replay.diff.run import Run
from replay.diff.steps import align, describe, given_by, ids_of, name_of
from replay.diff.values import ABSENT, Comparer, Mismatch
from replay.diff.variation import Variation
from replay.trial.calls import Call
from replay.trial.noise import differ_in_digits, noisy_words
from replay.trial.requests import READ_METHODS
from replay.trial.steps import Step, time_of
from replay.trial.supplied import supplied_by
from replay.trial.trial import Trial

_TOOL_FIELDS: dict[str, Kind] = {
    "description": "description",
    "input_schema": "schema",
    "annotations": "schema",
}
_READS = re.compile(r"get|list|search|find|look|read|show|view", re.IGNORECASE)
_COMPARED: tuple[Subject, ...] = ("tools", "calls", "actions", "network", "effects", "dom")
_SOON = 0.5  # seconds; a quick agent can act before a page has registered its last tool
_SHORTEST_NAME = 4


class Comparison:
    def __init__(self, a: Run, b: Run, routines: Routines, variation: Variation, until: float) -> None:
        self._runs, self._routines, self._variation, self._until = (a, b), routines, variation, until
        self._comparer = Comparer(a.noise, b.noise)
        self._earlier: tuple[set[str], set[str]] = set(), set()  # the ids that each run has come across
        self._secrets: tuple[dict[str, str], dict[str, str]] = {}, {}  # each placeholder's counterpart
        self._told: set[str] = set()  # the tools that are known to differ
        self._last_offers: tuple[object, object] = None, None
        steps = [step for step in a.steps if time_of(step) < until]
        self.pairs = align(steps, b.steps, (a.noise, b.noise))

    def findings(self) -> Iterator[Finding]:
        for old, new in zip(*(_receipts_after_writes(run.trial) for run in self._runs), strict=False):
            for name in old.keys() & new.keys():
                self._comparer.ids.add(old[name], new[name])
        for place, (a, b) in enumerate(self.pairs):
            if a and b:
                yield from self._tools(place, (time_of(a), time_of(b)))
            yield from self._step(place, a, b)
            for earlier, returned, step in zip(self._earlier, self._comparer.returned, (a, b), strict=True):
                if isinstance(step, Call):
                    earlier |= ids_in([step.input, step.output])
                    returned |= noisy_words(json.dumps([step.output, step.later_outputs]))
        effects = EffectComparison(self._runs, self.pairs, self._comparer, self._routines)
        yield from effects.findings(self._until)
        if self._until == math.inf:
            # With no pair of steps, the tools differed before either run did anything.
            yield from self._tools(len(self.pairs) if any(a and b for a, b in self.pairs) else -1, None)
            yield from self._page()
            yield from self._ending()

    def _tools(self, place: int, moments: tuple[float, float] | None) -> Iterator[Finding]:
        """At the end, a tab may have closed and taken its tools with it, so all that were ever offered count."""
        a, b = (
            run.tools_at(moments[side]) if moments else {tool.name: tool for tool in run.trial.tools}
            for side, run in enumerate(self._runs)
        )
        if a is self._last_offers[0] and b is self._last_offers[1] and a.keys() == b.keys():
            return
        self._last_offers = a, b
        ids = ids_of(self.pairs[place]) if moments else (None, None)
        for name in (name for name in a | b if name not in self._told):
            found = []
            if name in a and name in b:
                for field, kind in _TOOL_FIELDS.items():
                    values = getattr(a[name], field), getattr(b[name], field)
                    found += [
                        Finding(kind, place, *ids, each, leeway=Leeway.IDS, spot=("tool", each.path))
                        for each in self._comparer.mismatches(*values, f"{name}: {field.replace('_', ' ')}")
                    ]
            else:
                lacking = int(name in a)
                if not (moments and name in self._runs[lacking].tools_at(moments[lacking] + _SOON)):
                    message = f"the tool {name} is on offer only in {'BA'[lacking]}"
                    found.append(Finding("tools", place, *ids, message))
            if any(isinstance(each.what, str) or not each.what.excuse for each in found):
                self._told.add(name)
            yield from found

    def _step(self, place: int, a: Step | None, b: Step | None) -> Iterator[Finding]:
        kind: Kind = "call" if isinstance(a, Call) or isinstance(b, Call) else "action"
        if not (a and b):
            only = a or b
            assert only
            yield Finding(kind, place, *ids_of((a, b)), f"only {'A' if a else 'B'} {describe(only)}")
            return
        (verb, target), (other_verb, other_target) = name_of(a), name_of(b)
        renamed = self._comparer.mismatch(target, other_target, f"the target of {a.id}")
        if verb == other_verb and renamed and kind == "action":
            # An element's id may be one that the page draws.
            finding = Finding(kind, place, a.id, b.id, renamed, leeway=Leeway.IDS, spot=(a.id,))
            if excuse := self._variation.excuse(finding, self._runs[1]):
                finding.set_aside, renamed = excuse, None
            else:
                finding.wording = f"A {describe(a)}, but B {describe(b)}"
            yield finding
            if renamed:
                return
        if verb != other_verb or renamed:
            yield Finding(kind, place, a.id, b.id, f"A {describe(a)}, but B {describe(b)}")
        elif isinstance(a, Call) and isinstance(b, Call):
            yield from self._supplied(place, a, b, f"{a.name}: input")
            self._learn_ids(a, b)
            yield from self._results(place, a, b)
        elif isinstance(a, Action) and isinstance(b, Action):
            path = f"the text of {a.target}"
            if a.kind in ("click", "drag"):  # its text is the element's label
                for each in self._comparer.mismatches(given_by(a), given_by(b), path):
                    yield Finding("argument", place, a.id, b.id, each, leeway=Leeway.IDS, spot=(a.id, path))
            else:
                yield from self._supplied(place, a, b, path)
            for each in self._comparer.mismatches(a.error, b.error, f"the error at {a.target}"):
                yield Finding("result", place, a.id, b.id, each)

    def _supplied(self, place: int, a: Step, b: Step, path: str) -> Iterator[Finding]:
        old, new = (step.input if isinstance(step, Call) else given_by(step) for step in (a, b))
        for each in self._comparer.mismatches(old, new, path, exact=True):
            if each.excuse == "unknown" and self._is_another_secret(each):
                message = f"{each.path} repeats an earlier secret in one run, and not in the other"
                yield Finding("argument", place, a.id, b.id, message)
            else:
                yield Finding("argument", place, a.id, b.id, each)

    def _is_another_secret(self, field: Mismatch) -> bool:
        """Equal secrets of one run share a number."""
        if not all(is_placeholder(value) and PLACEHOLDER.findall(value)[0] for value in (field.a, field.b)):
            return False
        forth, back = self._secrets
        return (forth.setdefault(field.a, field.b), back.setdefault(field.b, field.a)) != (field.b, field.a)

    def _results(self, place: int, a: Call, b: Call) -> Iterator[Finding]:
        if a.status != b.status:
            error = f" ({a.error or b.error})" if a.error or b.error else ""
            yield Finding(
                "result", place, a.id, b.id, f"{Mismatch(f'{a.name}: status', a.status, b.status)}{error}"
            )
            return
        for field in ("error", "output", "later_outputs"):
            for each in self._comparer.mismatches(getattr(a, field), getattr(b, field), f"{a.name}: {field}"):
                # It may be a timing or a counter.
                weight = Weight.FOLLOWS if differ_in_digits(str(each.a), str(each.b)) else Weight.LEADS
                # A result that is one text says what happened, so its words may not vary.
                leeway = Leeway.IDS if each.path == f"{a.name}: {field}" else Leeway.ANY
                finding = Finding("result", place, a.id, b.id, each, "", weight, leeway, (a.id, each.path))
                if not each.excuse and self._variation.excuse(finding, self._runs[1]):
                    self._hand_on(each)
                yield finding

    def _hand_on(self, field: Mismatch) -> None:
        """A value that varies may be passed to a later call, unless it only moved, as in a list."""
        old, new = field.a, field.b
        if type(old) is not type(new) or type(old) not in (str, int):
            return
        is_name = len(str(old)) >= _SHORTEST_NAME or is_id_key(field.path.rpartition(".")[2])
        if is_name and str(new) not in self._runs[0].returned and str(old) not in self._runs[1].returned:
            self._comparer.ids.add(str(old), str(new))

    def _learn_ids(self, a: Call, b: Call) -> None:
        """An id is made up if it is new to its run, and is a receipt's, or of what was written, or random."""
        targets = [effect.target for effect in self._runs[0].trial.effects_of(a) if effect.mutating]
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

    def _page(self) -> Iterator[Finding]:
        a, b = (run.page for run in self._runs)
        end = len(self.pairs)
        if a and b and not (a.gaps or b.gaps):
            for finding in page_findings(a, b, self._comparer, self._variation, end):
                if self._may_tell_of_a_draft(finding.what):
                    finding.unknown = "worded differently, and only one run had saved a draft"
                    finding.what = str(finding.what)  # so that both texts are listed
                yield finding
        elif a or b:
            yield Finding("page", end, None, None, "the final page", unknown="not recorded in both runs")

    def _may_tell_of_a_draft(self, what: Mismatch | str) -> bool:
        """A site says "created" of what is new, and "updated" if a draft came first."""
        if not (isinstance(what, Mismatch) and isinstance(what.a, str) and isinstance(what.b, str)):
            return False
        if what.excuse or len({run.drafted_a_new_thing for run in self._runs}) == 1:
            return False
        values = {value for step in self._runs[0].trial.agent_steps for value in supplied_by(step)}
        named = [{value for value in values if value in text} for text in (what.a, what.b)]
        numbers = [re.findall(r"\d+", text) for text in (what.a, what.b)]
        return bool(named[0]) and named[0] == named[1] and numbers[0] == numbers[1]

    def _ending(self) -> Iterator[Finding]:
        trials, end = [run.trial for run in self._runs], len(self.pairs)
        a, b = (trial.answer for trial in trials)
        if a is not None and b is not None:
            for each in self._comparer.mismatches(a, b, "the answer"):
                yield Finding("answer", end, None, None, each, "", Weight.WORK, Leeway.IDS, (each.path,))
        elif a is not None or b is not None:
            old, new = (ABSENT if each is None else each for each in (a, b))
            finding = Finding("answer", end, None, None, Mismatch("the answer", old, new), weight=Weight.WORK)
            if _has_no_agent(trials[int(b is None)]):
                finding.unknown = "a replay of steps has no agent to give one"
            elif doubt := trials[int(b is None)].answer_doubt:
                finding.unknown = doubt
            yield finding
        a, b = ("finished" if trial.finished else trial.ending for trial in trials)
        if a != b:
            yield Finding("ending", end, None, None, Mismatch("the ending", a, b), weight=Weight.FOLLOWS)
        for name, trial in zip("AB", trials, strict=True):
            gaps = trial.gaps(*_COMPARED)
            lost = [gap.reason for gap in gaps if gap.cause not in ("no_browser", "pending_work")]
            if trial.cassette.started.metadata_only:
                lost.append("it was recorded without payloads")
            if lost:
                message = f"{name} cannot be compared in full: {lost[0]}"
                yield Finding("gap", end, None, None, message, weight=Weight.FOLLOWS)


def _receipts_after_writes(trial: Trial) -> Iterator[dict[str, str]]:
    """A form's answer is often a redirect to what it made."""
    writes = {request.sent.number for request in trial.requests if request.method not in READ_METHODS}
    return (receipts_in(request.url) for request in trial.requests if request.sent.redirected_from in writes)


def _has_no_agent(trial: Trial) -> bool:
    started = trial.cassette.started
    return "replay_of" in started.provenance and not started.command
