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

from replay.cassette.records import Json
from replay.json_text import parsed
from replay.trial.effects import Effect
from replay.trial.form_fields import urlencoded_fields
from replay.trial.request_contents import RequestContents

if TYPE_CHECKING:
    from replay.trial.trial import Trial

_Place = tuple[str | int, ...]
_Contents = dict[_Place, str]

_LONGEST_READ = 20_000  # characters; longer contents are compared whole
_WORD = re.compile(r"\w+")
_CLOCKS = ("seq", "tick", "uptime", "elapsed", "nonce")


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
    from replay.trial.noise import Noise

    turns: defaultdict[object, list[Effect]] = defaultdict(list)
    for effect in effects:
        by_a_call = effect.stack is not None and effect.stack.call is not None
        if effect.signature in repeated and not by_a_call and effect.at <= trial.agent_until:
            turns[effect.signature].append(effect)
    moves = sorted([call.started for call in trial.calls] + [action.at for action in trial.inputs])
    first_move, skeleton = moves[0] if moves else math.inf, cache(Noise.of(trial).skeleton)
    for writes in turns.values():
        idle = sum(effect.at < first_move for effect in writes)
        if idle in (0, len(writes)):
            continue
        said = [_contents(effect, trial, skeleton) for effect in writes]
        restless = _restless(said, idle, [bisect.bisect(moves, effect.at) for effect in writes])
        steady = [hash(frozenset(item for item in each.items() if item[0] not in restless)) for each in said]
        known = {steady[0]}
        for (before, effect), contents in zip(pairwise(writes), steady[1:], strict=True):
            if contents not in known and effect.on_timer:
                yield effect, before.at
            known.add(contents)


def _restless(said: Sequence[_Contents], idle: int, periods: Sequence[int]) -> set[_Place]:
    """The places whose value changes by itself, as a counter's does. A period lasts from one move to the next."""
    # Two changes in a row may well be the agent's, if it moved before each.
    telling = len(said) > 3 or any(then == now for then, now in pairwise(periods))
    return {
        place
        for place in {place for each in said[:idle] for place in each}
        if len({each.get(place) for each in said[:idle]}) > 1
        or place[-1] in _CLOCKS
        or (telling and all(a.get(place) != b.get(place) for a, b in pairwise(said)))
    }


def _contents(effect: Effect, trial: "Trial", skeleton: Callable[[str], str]) -> _Contents:
    """Each value by its place, without timestamps and random ids."""
    sent = RequestContents(effect.request, trial) if effect.request else None
    text = str(sent.text if sent else effect.value)
    if len(text) > _LONGEST_READ:
        return {(hashlib.sha256(text.encode()).hexdigest(),): ""}
    value = sent.value if sent else parsed(effect.value)
    parts = {
        "query": urlencoded_fields(effect.target.partition("?")[2]),
        "body": _WORD.findall(skeleton(value)) if isinstance(value, str) else value,
    }
    return {place: skeleton(str(leaf)) for place, leaf in _leaves(parts)}


def _leaves(value: Json) -> Iterator[tuple[_Place, Json]]:
    pending: list[tuple[_Place, Json]] = [((), value)]
    for place, item in pending:
        if isinstance(item, dict | list):
            inner = item.items() if isinstance(item, dict) else enumerate(item)
            pending += (((*place, key), each) for key, each in inner)
        else:
            yield place, item
