"""A write that a page's timer repeats, such as an autosave, is the page's own only while it says the same."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

from replay.trial.effects import Effect

if TYPE_CHECKING:
    from replay.trial.trial import Trial


def departures(effects: Sequence[Effect], trial: "Trial") -> Iterator[tuple[Effect, float]]:
    """Each such write with new contents, and the time of the one before it.

    One whose contents already varied before the agent's first move says nothing of the agent.
    """
    repeats: defaultdict[tuple[str, ...], list[Effect]] = defaultdict(list)
    for effect in effects:
        if effect.mutating and effect.stack and effect.stack.timer and effect.stack.call is None:
            repeats[effect.signature].append(effect)
    if not repeats:
        return
    from replay.trial.noise import Noise

    skeleton = cache(Noise.of(trial).skeleton)
    body = cache(lambda number: (trial.body(number) or b"").decode(errors="replace"))

    def contents(effect: Effect) -> tuple[str, ...]:
        sent = body(effect.request.body) if effect.request else str(effect.value)
        return skeleton(effect.target), skeleton(sent)

    first_move = _first_move(trial)
    for writes in repeats.values():
        idle = [effect for effect in writes if effect.at < first_move]
        if len(idle) < 2 or any(contents(effect) != contents(idle[0]) for effect in idle):
            continue
        known = {contents(idle[0])}
        for before, effect in zip(writes[len(idle) - 1 :], writes[len(idle) :], strict=False):
            if (said := contents(effect)) not in known:
                known.add(said)
                yield effect, before.at


def _first_move(trial: "Trial") -> float:
    moves = [call.started for call in trial.calls[:1]]
    moves += [action.at for action in trial.actions if action.kind not in ("navigate", "command")]
    return min(moves, default=math.inf)
