"""Which effects a check looks at: those of one call, or all that are the agent's doing."""

import bisect
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from replay.cassette.records import Navigated
from replay.checks.effects.matcher import EffectMatcher, Observed
from replay.checks.truth import Truth, all_hold, any_holds, negated
from replay.trial.calls import Call
from replay.trial.effects import Effect
from replay.trial.hook_work import habits_under_hooks
from replay.trial.request_contents import RequestContents
from replay.trial.trial import Trial

# A write this long after a page arrived, with no move by the agent, is no longer plainly its loading.
_LOADING_SECONDS = 5.0


@dataclass(frozen=True, slots=True)
class Traffic:
    """What a suite says of its site's traffic."""

    reads: Sequence[EffectMatcher] = ()
    ignore: Sequence[EffectMatcher] = ()

    @property
    def written(self) -> dict[str, list[str]]:
        listed = {"reads": self.reads, "ignore": self.ignore}
        return {
            name: [each.model_dump_json(exclude_unset=True) for each in matchers]
            for name, matchers in listed.items()
            if matchers
        }

    def of_call(self, call: Call, trial: Trial) -> list[Observed]:
        return list(self._observe(((effect, effect.certain) for effect in trial.effects_of(call)), trial))

    def of_agent(self, trial: Trial) -> list[Observed]:
        effects = list(self._observe(_agent_effects(trial), trial))
        for seen in effects:
            # Going from page to page is how an agent looks around. A POST that does so is an effect of its own.
            if seen.effect.kind == "navigation" and not seen.effect.calls:
                seen.mutating = False
        return effects

    def _observe(self, effects: Iterable[tuple[Effect, bool]], trial: Trial) -> Iterator[Observed]:
        for effect, certain in effects:
            request = effect.request if effect.kind == "network" else None
            contents = RequestContents(request, trial) if request else None
            seen = Observed(effect, contents, _writes(effect, contents), certain)
            ignored = any_holds(matcher.fits(seen) for matcher in self.ignore)
            if ignored:
                continue
            if seen.mutating is not False:
                declared = any_holds(matcher.fits(seen) for matcher in self.reads)
                seen.mutating = all_hold([seen.mutating, negated(declared)])
            seen.certain = certain and ignored is False
            yield seen


def _writes(effect: Effect, contents: RequestContents | None) -> Truth:
    if contents is None or effect.method not in ("GET", "POST"):
        return effect.mutating
    if contents.operations is None:
        return None if effect.mutating else False
    types = {operation.type for operation in contents.operations}
    return "mutation" in types or (effect.mutating and types != {"query"})


def _openings(trial: Trial) -> set[int]:
    """The actions that open the trial's first page. What a later page writes on loading is the agent's doing."""
    first = next((page for page in trial.navigations if not page.failed), None)
    first_call = min((call.started for call in trial.agent_calls), default=math.inf)
    openings, untouched = set(), True
    for action in trial.actions:
        if action.kind == "navigate" and (
            first is None
            or action.at <= first.at
            # An agent may begin by loading the page that was opened for it once more.
            or (
                untouched
                and action.at < first_call
                and action.target.rstrip("/") in (first.url.rstrip("/"), "(reload)")
            )
        ):
            openings.add(action.number)
        else:
            untouched = False
    return openings


def _agent_effects(trial: Trial) -> Iterator[tuple[Effect, bool]]:
    """Each effect that may be the agent's, and whether it surely is."""
    setup = {call.number for call in trial.calls if call.setup}
    openings = _openings(trial)
    acted = (action for action in trial.actions if not trial.is_a_hooks(action))
    moves = sorted(
        [(0.0, "start"), (trial.agent_from, "start")]
        + [(call.started, "setup" if call.setup else "act") for call in trial.calls]
        + [(action.at, "open" if action.number in openings else "act") for action in acted]
    )
    arrivals = sorted(
        page.at for page in trial.records(Navigated) if not page.same_document and not page.parent
    )
    moves_lost = trial.gaps("calls", "actions")
    habits = habits_under_hooks(trial)
    for effect in (effect for effect in trial.effects if not effect.by_hook):
        if effect.evaluated:  # a script of the agent's own leaves no action
            yield effect, True
            continue
        # Whichever call or click began a long chain, its end counts like any timer's.
        if effect.calls and not (effect.stack and effect.stack.cut and setup.isdisjoint(effect.calls)):
            if not setup.issuperset(effect.calls):
                yield effect, setup.isdisjoint(effect.calls) and (effect.certain or not effect.on_timer)
            continue
        moved, move = moves[max(bisect.bisect(moves, effect.at, key=lambda each: each[0]) - 1, 0)]
        arrived = arrivals[at - 1] if (at := bisect.bisect(arrivals, effect.at)) else 0.0
        if move != "act" and effect.request and effect.request.sent.type == "Document":
            if move == "open" and effect.kind != "cookie":
                yield effect, True
        elif move == "act":
            if not (effect.on_timer and effect.signature in habits):
                yield effect, True
            elif not effect.certain:
                yield effect, False
        else:
            late = (
                effect.at - max(arrived, moved) > _LOADING_SECONDS and not effect.on_timer and effect.mutating
            )
            if late or any(gap.at <= effect.at for gap in moves_lost):
                yield effect, False
            habits.add(effect.signature)
