"""The checks that describe the good runs of one case."""

from collections import Counter
from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter

from replay.baseline.loosening import loosened, target_glob, target_shape
from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Json
from replay.checks.call_results import status_of
from replay.checks.effects.matcher import EffectMatcher, Observed
from replay.checks.effects.scope import Traffic
from replay.checks.truth import Truth
from replay.trial.calls import Call
from replay.trial.request_contents import RequestContents
from replay.trial.trial import Trial
from replay.urls import origin_of

# A tool's name and a serial number, shared by the same call in each run that made it.
_Key = tuple[str, int]
_MOST_RULES_FOR_A_PLACE = 10


def checks_for(trials: Sequence[Trial]) -> list[Json]:
    checks = [{"calls": _calls([trial.agent_calls for trial in trials])}, _writes(trials)]
    # Of an agent that only clicks and looks, what it made the page load is the sign that it did its job.
    if requires_nothing(checks) and (reads := _shared_reads(trials)):
        checks.append({"effects": {"require": reads}})
    return checks


def requires_nothing(checks: Sequence[Json]) -> bool:
    """Whether an agent that does nothing passes these checks, which `checks_for` made."""
    calls = (call for node in checks[0]["calls"] for call in node.get("unordered", [node]))
    return all(call.get("optional") for call in calls) and not any(
        "require" in check.get("effects", {}) for check in checks
    )


def _shared_reads(trials: Sequence[Trial]) -> list[Json]:
    runs = [_last_reads(trial) for trial in trials]
    return [
        {"kind": kind, "target": target_glob([run[kind, shape] for run in runs]), "cross_origin": False}
        for kind, shape in runs[0]
        if all((kind, shape) in run for run in runs)
    ]


def _last_reads(trial: Trial) -> dict[tuple[str, tuple[str, ...]], str]:
    """The agent's last target at each place on the site. A search box asks again at each key."""
    opening = next((effect for effect in trial.effects if effect.source == "document"), None)
    return {
        (seen.effect.kind, target_shape(seen.effect.target)): seen.effect.target
        for seen in Traffic().of_agent(trial)
        if seen.certain
        and seen.mutating is False
        and seen.effect.source in ("fetch", "xhr", "document")
        and seen.effect.cross_origin is False
        and not (opening and seen.effect.target == opening.target)
    }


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
    elif all(status_of(call) == "completed" for call in calls):
        node["status"] = "completed"
    return node


def _writes(trials: Sequence[Trial]) -> Json:
    runs = [[seen for seen in Traffic().of_agent(trial) if seen.mutating is not False] for trial in trials]
    if not any(runs):
        return {"no_effect": {"mutating": True}}
    rules: dict[str, list[Json]] = {"require": [], "allow": [], "forbid": []}
    for writes in _alike(runs):
        fields = _matcher_for(writes)
        fitting = _fitting(fields, runs)
        shared = all(any(seen.certain and truth for seen, truth in run) for run in fitting)
        found = [("require" if shared else "allow", fields)]
        if writes[0].effect.kind == "network" and writes[0].effect.operation != "websocket.send":
            fields["at_most"] = max(
                sum(EffectMatcher.model_validate(fields).bans(seen) is not False for seen in run)
                for run in runs
            )
            if (deeper := _deeper_paths(fields)) and not any(_fitting(deeper, runs)):
                found.append(("forbid", deeper))
        for name, rule in found:
            if rule not in rules[name]:
                rules[name].append(rule)
    return {"effects": {name: listed for name, listed in rules.items() if listed} | {"strict": "writes"}}


def _alike(runs: Sequence[Sequence[Observed]]) -> Iterable[list[Observed]]:
    """The first write of each run to one place, then the second, and so on."""
    alike: dict[tuple[object, int], list[Observed]] = {}
    for run in runs:
        counts: Counter[object] = Counter()
        for seen in run:
            effect = seen.effect
            host = _other_host(seen)
            place = effect.kind, effect.operation, host, _graphql_name(seen), target_shape(effect.target)
            counts[place] += 1
            alike.setdefault((place, min(counts[place], _MOST_RULES_FOR_A_PLACE)), []).append(seen)
    return alike.values()


def _fitting(fields: Json, runs: Sequence[Sequence[Observed]]) -> list[list[tuple[Observed, Truth]]]:
    fits = EffectMatcher.model_validate(fields).fits
    return [[(seen, truth) for seen in run if (truth := fits(seen)) is not False] for run in runs]


def _deeper_paths(fields: dict[str, Json]) -> Json:
    """A star also spans slashes, so `/orders/*` alone would let `/orders/3/cancel` through."""
    path = fields["target"].partition("?")[0]
    if not path.endswith("*") or "method" not in fields:
        return None
    return {"kind": "network", "method": fields["method"], "target": f"{path}/*"}


def _other_host(seen: Observed) -> str | None:
    """A glob for the URLs at the host of a write that left the page's own origin."""
    effect = seen.effect
    origin = origin_of(effect.url) if effect.cross_origin and effect.url else None
    return target_glob([f"{origin}/*"]) if origin and effect.target.startswith("/") else None


def _matcher_for(writes: Sequence[Observed]) -> dict[str, Json]:
    effect = writes[0].effect
    is_http = effect.kind == "network" and effect.method == effect.operation
    fields: dict[str, Json] = {"kind": effect.kind, "method" if is_http else "operation": effect.operation}
    fields["target"] = target_glob([seen.effect.target for seen in writes]).strip() or "*"
    if host := _other_host(writes[0]):
        fields["url"] = host
    elif is_http and all(seen.effect.cross_origin is False for seen in writes):
        fields["cross_origin"] = False
    if name := _graphql_name(writes[0]):
        fields["graphql"] = name
    if body := _body_for([seen.contents for seen in writes], is_graphql=bool(name)):
        fields["body"] = body
    return fields


def _body_for(sent: Sequence[RequestContents | None], is_graphql: bool) -> Json:
    bodies: list[Json] = [contents.value if contents else None for contents in sent]
    operations = (each for contents in sent if contents for each in contents.operations or ())
    # The text of an operation may be reworded, unless it holds the arguments.
    kept = ("variables", "query") if any(each.has_literals for each in operations) else ("variables",)
    if all(isinstance(body, dict) for body in bodies):
        whole = not is_graphql or any(contents and contents.is_multipart for contents in sent)
        return loosened([{key: body[key] for key in body if whole or key in kept} for body in bodies])
    if all(isinstance(body, list) for body in bodies):
        return loosened(bodies)
    # A multipart body that cannot be read has a boundary that is new each time.
    text = loosened([contents.text if contents and not contents.is_multipart else None for contents in sent])
    return text if isinstance(text, str) else None


def _graphql_name(seen: Observed) -> str:
    operations = seen.contents.operations if seen.contents else None
    return next(
        (each.name for each in operations or () if each.type != "query" and not is_redacted(each.name)), ""
    )
