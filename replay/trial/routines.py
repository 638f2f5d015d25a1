"""A write that a page's timer repeats, such as an autosave, is the page's own only while it says the same."""

import bisect
import hashlib
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

from replay.trial.effects import Effect
from replay.trial.request_contents import RequestContents

if TYPE_CHECKING:
    from replay.trial.trial import Trial

_DIGITS = re.compile(r"\d+")
_LONGEST_READ = 20_000  # characters; longer contents are compared as they are


def name_operations(effects: Sequence[Effect], trial: "Trial") -> None:
    """All of GraphQL goes to one address. Where timers post, a query must not excuse a mutation."""
    posts = [effect for effect in effects if effect.operation == "POST"]
    on_timers = {effect.signature for effect in posts if effect.on_timer}
    for effect in posts if on_timers else ():
        if effect.request and effect.signature in on_timers:
            operations = RequestContents(effect.request, trial).operations or ()
            effect.graphql = frozenset((each.type, each.name or each.fields) for each in operations)


def departures(effects: Sequence[Effect], trial: "Trial") -> Iterator[tuple[Effect, float]]:
    """Each repeat of a write from before the agent's first move that has new contents, and its last turn."""
    repeated = {effect.signature for effect in effects if effect.mutating and effect.on_timer}
    if not repeated:
        return
    turns: defaultdict[object, list[Effect]] = defaultdict(list)
    for effect in effects:
        if effect.signature in repeated and not (effect.stack and effect.stack.call):
            turns[effect.signature].append(effect)
    moves = sorted([call.started for call in trial.calls] + [action.at for action in trial.inputs])
    first_move, contents_of = moves[0] if moves else math.inf, _contents_reader(trial)
    for writes in turns.values():
        idle = sum(effect.at < first_move for effect in writes)
        if idle in (0, len(writes)):
            continue
        said = list(map(contents_of, writes))
        if len(set(said[:idle])) > 1 or _changes_unprovoked(said, writes, moves):
            said = [_DIGITS.sub("0", contents) for contents in said]  # it counts something
        known = set(said[:idle])
        for (before, effect), contents in zip(pairwise(writes), said[1:], strict=True):
            if contents not in known and effect.on_timer:
                yield effect, before.at
            known.add(contents)


def _changes_unprovoked(said: Sequence[str], writes: Sequence[Effect], moves: Sequence[float]) -> bool:
    """Whether it said something else at every turn that no move preceded."""
    periods = [bisect.bisect(moves, effect.at) for effect in writes]
    changed = [a != b for (a, then), (b, now) in pairwise(zip(said, periods, strict=True)) if then == now]
    return bool(changed) and all(changed)


def _contents_reader(trial: "Trial") -> Callable[[Effect], str]:
    """Without timestamps and random ids."""
    from replay.trial.noise import Noise

    skeleton = cache(Noise.of(trial).skeleton)

    def contents_of(effect: Effect) -> str:
        sent = RequestContents(effect.request, trial) if effect.request else None
        text = str(sent.text if sent else effect.value)
        if len(text) > _LONGEST_READ:
            return hashlib.sha256(text.encode()).hexdigest()
        return skeleton(f"{effect.target} {sent.fields if sent and sent.is_multipart else text}")

    return contents_of
