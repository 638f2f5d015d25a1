"""Which of the rates that got worse are regressions, and which may be chance."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from replay.gate.chance import Table, Test, beyond_chance
from replay.gate.measures import HARM, Measure, measures
from replay.gate.pairs import Pair
from replay.gate.policy import Policy
from replay.reports.gate_result import Regression, Rule
from replay.reports.grouping import CellKey
from replay.reports.stats import Share
from replay.reports.trial_report import TrialReport

_ROUNDING = 1e-12
# Claims on the error rate. A slight, wide fall of the pass rate is the hardest to see, so it gets most.
_POOLED_PASSES, _PASSES_BY_GROUP, _PASSES_BY_CASE, _OTHER_MEASURES = 14.0, 4.0, 4.0, 3.0

# Which trials are bad on each side. Measures that agree on every trial are one test, and are charged once.
_Marks = tuple[CellKey, tuple[bool | None, ...], tuple[bool | None, ...]]


@dataclass
class Rates:
    rule: Rule  # for the pass rate
    regressions: list[Regression] = field(default_factory=list)
    tolerated: list[Regression] = field(default_factory=list)  # worse, but within noise
    # The least part of the error rate that the pass rate has, over all cases and in one.
    pooled_part: float = 1
    case_part: float = 1


@dataclass
class _Question:
    marks: tuple[_Marks, ...]
    weight: float
    finding: Regression | None  # None if it is no worse than allowed


def judge_rates(pairs: Sequence[Pair], baseline: Sequence[Sequence[TrialReport]], policy: Policy) -> Rates:
    """`baseline` has the trials of each of its cells, also of those that the candidate lacks."""
    harms = sorted({harm for pair in pairs for stats in (pair.before, pair.after) for harm in stats.harms})
    watched = measures(policy, harms)
    # An outage in the baseline says nothing of the agent, and must not loosen the gate.
    baseline = [
        [trial for trial in trials if trial.decided or (policy.allow_errors and trial.verdict == "error")]
        for trials in baseline
    ]
    noisy = _varies(watched[0], baseline)
    rates = Rates("exact" if policy.exact else "noise" if noisy else "steady")
    fresh = [pair for pair in pairs if not pair.regraded]
    if pairs and not fresh and not policy.exact:
        rates.rule = "regraded"
    asked: dict[Measure, list[_Question]] = {}
    for measure in watched:
        # A noisy agent may slip in any way, but only a harm that was seen to come and go can be chance.
        tested = not policy.exact and ((noisy and measure.name != HARM) or _varies(measure, baseline))
        for pair in pairs:
            if (pair.regraded or not tested) and (found := _worse(measure, pair, policy)):
                rates.regressions.append(found)
        if tested and fresh:
            asked[measure] = list(_questions(measure, fresh, policy))
    _answer(_weighed(asked, watched[0]), rates)
    if questions := asked.get(watched[0]):
        whole = sum(question.weight for question in questions) + _OTHER_MEASURES
        rates.pooled_part = questions[-1].weight / whole
        rates.case_part = questions[0].weight / whole
    return rates


def _varies(measure: Measure, cells: Sequence[Sequence[TrialReport]]) -> bool:
    return any(len(set(map(measure.badness, trials)) - {None}) > 1 for trials in cells)


def _worse(measure: Measure, pair: Pair, policy: Policy) -> Regression | None:
    old, new = measure.share(pair.before), measure.share(pair.after)
    if old.rate is None:
        return None
    if new.rate is None:
        message = f"{measure.noun} were {old}, and are no longer measured"
        return Regression(f"{measure.name}_unmeasured", message, *pair.key)
    if policy.exact and measure.name == HARM:
        worse = new.count > old.count
    else:
        worse = measure.loss(old, new) > measure.allowance + _ROUNDING
    return Regression(measure.code, measure.change(old, new), *pair.key) if worse else None


def _questions(measure: Measure, pairs: Sequence[Pair], policy: Policy) -> Iterator[_Question]:
    """Each case alone, then each group, and last all together."""
    measured: dict[Pair, _Marks] = {}
    for pair in pairs:
        old, new = (list(map(measure.badness, side)) for side in (pair.old, pair.new))
        found, weight = _worse(measure, pair, policy), _PASSES_BY_CASE / len(pairs)
        has_both = bool(measure.share(pair.before).of and measure.share(pair.after).of)
        if len(new) <= [*old, *new].count(None):  # chance alone could leave the candidate without it
            lacking = (pair.key, tuple(v is None for v in old), tuple(v is None for v in new))
            yield _Question((lacking,), weight, None if has_both else found)
        if has_both:
            measured[pair] = _marks(pair.key, old, new)
            yield _Question((measured[pair],), weight, found)
    groups: dict[str | None, list[Pair]] = {}
    for pair in measured:
        groups.setdefault(pair.key[1], []).append(pair)
    pools = [(name, members, _PASSES_BY_GROUP / len(groups)) for name, members in groups.items()]
    for name, members, weight in [*(pools if pools[1:] else []), (None, list(measured), _POOLED_PASSES)]:
        found = _worse_together(measure, members, name) if members[1:] else None
        yield _Question(tuple(measured[pair] for pair in members), weight, found)


def _marks(key: CellKey, old: Sequence[float | None], new: Sequence[float | None]) -> _Marks:
    """The calls of one trial are not independent, so a trial is the unit: it is in the worse half or not."""
    counts = sorted(Counter(value for value in (*old, *new) if value is not None).items())
    below = list(accumulate(count for _, count in counts))
    cut = counts[min(range(len(counts)), key=lambda at: abs(2 * below[at] - below[-1]))][0]
    before, after = (tuple(None if value is None else value > cut for value in side) for side in (old, new))
    return key, before, after


def _worse_together(measure: Measure, pairs: Sequence[Pair], group: str | None) -> Regression | None:
    """Case by case, so that running an easy case less often is no loss."""
    shares = [(measure.share(pair.before), measure.share(pair.after)) for pair in pairs]
    weights = [old.of * new.of / (old.of + new.of) for old, new in shares]
    loss = sum(weight * measure.loss(*two) for weight, two in zip(weights, shares, strict=True)) / sum(
        weights
    )
    if loss <= measure.allowance + _ROUNDING:
        return None
    old, new = (
        Share(sum(share.count for share in side), sum(share.of for share in side))
        for side in zip(*shares, strict=True)
    )
    where = "over all cases" if group is None else f"over all cases of {group}"
    if measure.loss(old, new) <= 0:
        message = f"{where}, {measure.noun} got worse by {loss * 100:.3g} points, taken case by case"
        return Regression(measure.code, message, group=group)
    return Regression(measure.code, f"{where}, {measure.change(old, new)}", group=group)


def _weighed(asked: dict[Measure, list[_Question]], passes: Measure) -> list[_Question]:
    """The other measures share one claim. A table whose trials are all alike can show nothing."""
    for questions in asked.values():
        for question in questions:
            question.marks = tuple(each for each in question.marks if {True, False} <= {*each[1], *each[2]})
    known = {question.marks for question in asked.get(passes, ())} | {()}
    others = [question for measure in asked if measure is not passes for question in asked[measure]]
    whole = sum(question.weight for question in others if question.marks not in known)
    for question in others:
        question.weight *= 0 if question.marks in known else _OTHER_MEASURES / whole
    return [*asked.get(passes, ()), *others]


def _answer(questions: Sequence[_Question], rates: Rates) -> None:
    weights: dict[tuple[_Marks, ...], float] = {}
    for question in questions:
        weights[question.marks] = weights.get(question.marks, 0) + question.weight
    tests: dict[Hashable, Test] = {
        marks: Test(list(map(_table, marks)), weight) for marks, weight in weights.items() if marks
    }
    real = beyond_chance(tests)
    for question in questions:
        if found := question.finding:
            found.within_noise = question.marks not in real
            (rates.tolerated if found.within_noise else rates.regressions).append(found)


def _table(marks: _Marks) -> Table:
    _, old, new = marks
    return Table(old.count(True), len(old) - old.count(None), new.count(True), len(new) - new.count(None))
