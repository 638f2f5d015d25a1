"""Which effects a check looks at: those of one call, or all that may be the agent's."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from replay.checks.effects.matcher import EffectMatcher, Observed
from replay.checks.truth import all_hold, any_holds, negated
from replay.text.words import plural
from replay.trial.calls import Call
from replay.trial.effects import Effect
from replay.trial.trial import Trial

_SET_ASIDE = {
    "page": "by the page itself",
    "setup": "by the set-up",
    "ignore": "that the suite ignores",
    "draft": "for drafts",
}


@dataclass(frozen=True, slots=True)
class Traffic:
    """What a suite says of its site's traffic."""

    reads: Sequence[EffectMatcher] = ()
    ignore: Sequence[EffectMatcher] = ()
    _left_out: dict[Effect, str] = field(default_factory=dict)

    @property
    def written(self) -> dict[str, list[str]]:
        listed = {"reads": self.reads, "ignore": self.ignore}
        return {
            name: [each.model_dump_json(exclude_unset=True) for each in matchers]
            for name, matchers in listed.items()
            if matchers
        }

    @property
    def set_aside(self) -> str:
        """The writes that it has left out so far, in words."""
        counts = Counter(why for effect, why in self._left_out.items() if effect.writes is not False)
        return ", ".join(f"{plural(count, 'write')} {_SET_ASIDE[why]}" for why, count in counts.items())

    def of_call(self, call: Call, trial: Trial, opened_after: float = -math.inf) -> list[Observed]:
        named = ((effect, effect.cause.sure) for effect in trial.effects_of(call))
        return list(
            self._observe(
                [*named, *((effect, False) for effect in trial.effects_open_to(call, opened_after))]
            )
        )

    def of_agent(self, trial: Trial, *, drafts: bool = False, dom: bool = True) -> list[Observed]:
        """With `drafts`, it is as if the page had saved none. Without `dom`, as if its DOM had not changed."""
        effects = []
        for effect in trial.effects if dom else trial.effects_beyond_the_dom:
            if effect.cause.by in _SET_ASIDE:
                self._left_out[effect] = effect.cause.by
            elif drafts and effect in trial.drafts.superseded:
                self._left_out[effect] = "draft"
            else:
                seen = trial.drafts.undrafted.get(effect, effect) if drafts else effect
                effects.append((seen, effect.cause.by == "agent"))
        return list(self._observe(effects))

    def _observe(self, effects: Iterable[tuple[Effect, bool]]) -> Iterator[Observed]:
        for effect, certain in effects:
            seen = Observed(effect, effect.writes)
            ignored = any_holds(matcher.fits(seen) for matcher in self.ignore)
            if ignored:
                self._left_out[effect] = "ignore"
                continue
            if seen.mutating is not False:
                declared = any_holds(matcher.fits(seen) for matcher in self.reads)
                seen.mutating = all_hold([seen.mutating, negated(declared)])
            seen.certain = certain and ignored is False
            yield seen
