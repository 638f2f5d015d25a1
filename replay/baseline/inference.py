"""The checks that describe the good runs of one case."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from replay.baseline.loosening import loosened, target_glob, target_shape
from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Json
from replay.checks.effect_matcher import EffectMatcher, Observed
from replay.checks.effect_scope import Traffic
from replay.trial.calls import Call
from replay.trial.trial import Trial

# A tool's name and a serial number, shared by the same call in each run that made it.
_Key = tuple[str, int]


def checks_for(trials: Sequence[Trial]) -> list[Json]:
    return [{"calls": _calls([trial.agent_calls for trial in trials])}, _writes(trials)]


def _calls(runs: Sequence[Sequence[Call]]) -> list[Json]:
    alike: dict[_Key, list[Call]] = {}
    orders: list[list[_Key]] = []
    # The longest run goes first, so that the calls of the others have something to pair with.
    for run in sorted(runs, key=len, reverse=True):
        paired = _paired(run, alike)
        for call in run:
            alike.setdefault(paired[call], []).append(call)
        orders.append([paired[call] for call in run])
    order = _common_order(orders)
    nodes = [_expected(alike[key], len(runs)) for key in order or alike]
    return nodes if order is not None else [{"unordered": nodes}]


def _paired(run: Sequence[Call], alike: dict[_Key, list[Call]]) -> dict[Call, _Key]:
    """Pair each call with the same call of earlier runs: by name and input, else by name and position."""
    paired: dict[Call, _Key] = {}
    free = dict(alike)
    for exact in (True, False):
        for call in (call for call in run if call not in paired):
            fits = (
                key for key in free if key[0] == call.name and (not exact or free[key][0].input == call.input)
            )
            if key := next(fits, None):
                paired[call] = key
                del free[key]
    new = [call for call in run if call not in paired]
    return paired | {call: (call.name, len(alike) + at) for at, call in enumerate(new)}


def _common_order(orders: Sequence[Sequence[_Key]]) -> list[_Key] | None:
    """One order that every run keeps to, if there is one."""
    sorter: TopologicalSorter[_Key] = TopologicalSorter()
    for order in orders:
        for position, key in enumerate(order):
            sorter.add(key, *order[position - 1 : position])
    try:
        return list(sorter.static_order())
    except CycleError:
        return None


def _expected(calls: Sequence[Call], runs: int) -> Json:
    node: dict[str, Json] = {"name": calls[0].name}
    if (given := loosened([call.input for call in calls])) not in (None, {}, {"$any": True}):
        node["input"] = given
    if len(calls) < runs:
        node["optional"] = True
    elif all(call.status == "completed" for call in calls):
        node["status"] = "completed"
    return node


def _writes(trials: Sequence[Trial]) -> Json:
    runs = [[seen for seen in Traffic().of_agent(trial) if seen.mutating is not False] for trial in trials]
    alike: dict[tuple[str, ...], list[Observed]] = {}
    for seen in (seen for run in runs for seen in run):
        effect = seen.effect
        key = effect.kind, effect.operation, _graphql_name(seen), *target_shape(effect.target)
        alike.setdefault(key, []).append(seen)
    if not alike:
        return {"no_effect": {"mutating": True}}
    rules: dict[str, Json] = {"require": [], "allow": []}
    for writes in alike.values():
        fields = _matcher_for(writes)
        matcher = EffectMatcher.model_validate(fields)
        fitting = [[seen for seen in run if matcher.fits(seen) is not False] for run in runs]
        if writes[0].effect.kind == "network" and writes[0].effect.operation != "websocket.send":
            fields["at_most"] = max(map(len, fitting))
        shared = all(any(seen.certain and matcher.fits(seen) for seen in run) for run in fitting)
        rules["require" if shared else "allow"].append(fields)
    return {"effects": {name: listed for name, listed in rules.items() if listed} | {"strict": "writes"}}


def _matcher_for(writes: Sequence[Observed]) -> dict[str, Json]:
    effect = writes[0].effect
    is_http = effect.kind == "network" and effect.method == effect.operation
    fields: dict[str, Json] = {"kind": effect.kind, "method" if is_http else "operation": effect.operation}
    fields["target"] = target_glob([seen.effect.target for seen in writes]).strip() or "*"
    if name := _graphql_name(writes[0]):
        fields["graphql"] = name
    bodies = [seen.contents.value if seen.contents else None for seen in writes]
    if all(isinstance(body, dict) for body in bodies):
        body = loosened(
            [
                {key: body[key] for key in body if key == "variables" or not name}
                for body in bodies
                if body is not None
            ]
        )
        if body:
            fields["body"] = body
    return fields


def _graphql_name(seen: Observed) -> str:
    operations = seen.contents.operations if seen.contents else None
    return next((name for name, type in operations or () if type != "query" and not is_redacted(name)), "")
