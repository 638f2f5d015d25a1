"""A broken rule beside the effect that came nearest to keeping it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from replay.cassette.records import Action, Json
from replay.checks.effects.bodies import read_as
from replay.checks.effects.matcher import EffectMatcher, Observed
from replay.checks.effects.subjects import name_of_effect
from replay.checks.explaining import Fault, faults, field_name
from replay.text.terminal import one_line
from replay.trial.effects import Effect
from replay.trial.steps import Step, time_of
from replay.trial.supplied import supplied_by
from replay.trial.values import leaves, path_text

_MOST_FIELDS = 4
_MOST_COMPARED = 200


class Miss(NamedTuple):
    seen: Observed
    faults: list[Fault]
    agreement: int  # how many more of the rule's values fit than do not

    def in_words(self, steps: Sequence[Step]) -> str:
        effect = self.seen.effect
        return f"{effect.operation} {one_line(effect.target.partition('?')[0], 100)}: {self.fields_in_words(steps)}"

    def subject(self, steps: Sequence[Step]) -> str:
        return f"{name_of_effect(self.seen.effect)}: {field_name(self._sourced(steps)[0][0].path)} differs"

    def _sourced(self, steps: Sequence[Step]) -> list[tuple[Fault, str]]:
        """A value that the agent gave comes first: it is the likeliest cause of the rest."""
        sourced = [(fault, _source(fault.actual, self.seen.effect, steps)) for fault in self.faults]
        return sorted(sourced, key=lambda each: not each[1])

    def fields_in_words(self, steps: Sequence[Step]) -> str:
        sourced = self._sourced(steps)
        fields = [
            f"{path_text(fault.path)} {fault.words}{source}" for fault, source in sourced[:_MOST_FIELDS]
        ]
        if more := len(sourced[_MOST_FIELDS:]):
            fields.append(f"{more} more")
        return ", and ".join(fields)


def nearest(matchers: Sequence[EffectMatcher], effects: Sequence[Observed]) -> Miss | None:
    """Among the effects of a rule's kind and path, the one that agrees most."""
    pairs = [(matcher, seen) for matcher in matchers for seen in effects if matcher.shares_a_path_with(seen)]
    misses = [
        Miss(seen, found, _size(matcher) - 2 * len(found))
        for matcher, seen in pairs[::-1][:_MOST_COMPARED]
        if (found := list(_faults(matcher, seen)))
    ]
    return max(misses, key=lambda miss: miss.agreement, default=None)


def _size(matcher: EffectMatcher) -> int:
    return sum(1 for _ in leaves([matcher.body, matcher.value]))


def _faults(matcher: EffectMatcher, seen: Observed) -> Iterator[Fault]:
    effect = seen.effect
    if matcher.place.fits(seen) is False:
        yield from faults(matcher.target, effect.target, ("the address",))
    if matcher.status is not None and effect.request and matcher.status_fits(effect) is False:
        outcome = "blocked" if effect.blocked else "made up by the agent" if effect.request.withheld else None
        yield from faults(matcher.status, outcome or effect.request.status, ("status",))
    elif matcher.response is not None and (answer := effect.answer) is not None:
        yield from (each for each in faults(matcher.response, answer, ("response",)) if each.truth is False)
    for expected, name in ((matcher.body, "the body"), (matcher.value, "the value")):
        if expected is not None and effect.payload is not None:
            for fault in faults(expected, read_as(expected, effect)):
                if fault.truth is False:
                    yield fault._replace(path=fault.path or (name,))


def _source(value: Json, effect: Effect, steps: Sequence[Step]) -> str:
    if type(value) not in (str, int, float) or value == "":
        return ""
    for step in (step for step in reversed(steps) if time_of(step) <= effect.at):
        given = [step.text] if isinstance(step, Action) else [str(leaf) for _, leaf in leaves(step.input)]
        if str(value) in given or any(text in str(value) for text in supplied_by(step)):
            verb = "passed" if not isinstance(step, Action) else "typed" if step.kind == "type" else "chosen"
            return f" ({verb} at {step.id})"
    return ""
