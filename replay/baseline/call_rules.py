"""The list of calls that describes good runs."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from graphlib import CycleError, TopologicalSorter
from operator import attrgetter

import msgspec

from replay.baseline.good_run import GoodRun
from replay.baseline.loosening import ANY, is_loose, loosened
from replay.cassette.records import Json
from replay.checks.call_results import as_told, status_of
from replay.checks.matcher import is_object
from replay.suites.yaml_writing import Noted
from replay.trial.calls import Call
from replay.trial.values import opened

# A tool's name and a serial number, shared by the same call in each run that made it.
_Key = tuple[str, int]
_OUTCOMES = ("success", "ok", "status", "error")
_LONGEST_OUTCOME = 80


def expected_calls(good: Sequence[GoodRun], warn: Callable[[str], None]) -> list[Json]:
    runs = [run.trial.agent_calls for run in good]
    run_of = {call: run for run in good for call in run.trial.agent_calls}
    alike: dict[_Key, list[Call]] = {}
    orders: list[list[_Key]] = []
    # The longest run goes first, so that the calls of the others have something to pair with.
    for run in sorted(runs, key=len, reverse=True):
        paired = _paired(run, alike)
        for call in run:
            alike.setdefault(paired[call], []).append(call)
        orders.append([paired[call] for call in run])
    order = _common_order(orders)
    nodes = [
        _expected({call: run_of[call] for call in alike[key]}, len(runs), warn) for key in order or alike
    ]
    return nodes if order is not None else [{"unordered": nodes}]


def _paired(run: Sequence[Call], alike: dict[_Key, list[Call]]) -> dict[Call, _Key]:
    """Pair each call with the same call of earlier runs: by name and input, else by name and position."""
    paired: dict[Call, _Key] = {}
    free = dict(alike)
    for likeness in (_name_and_input, attrgetter("name")):
        waiting: defaultdict[object, deque[_Key]] = defaultdict(deque)
        for key, calls in free.items():
            waiting[likeness(calls[0])].append(key)
        for call in run:
            if call not in paired and (keys := waiting[likeness(call)]):
                paired[call] = keys.popleft()
                del free[paired[call]]
    new = [call for call in run if call not in paired]
    return paired | {call: (call.name, len(alike) + at) for at, call in enumerate(new)}


def _name_and_input(call: Call) -> tuple[str, bytes]:
    return call.name, msgspec.json.encode(call.input, order="sorted")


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


def _expected(calls: dict[Call, GoodRun], runs: int, warn: Callable[[str], None]) -> Json:
    first = next(iter(calls))
    node: dict[str, Json] = {"name": first.name}
    if (given := loosened([run.sample(call.input) for call, run in calls.items()])) not in (None, {}, ANY):
        node["input"] = given
    if all(call.refused for call in calls):
        node["status"] = "error"
    if len(calls) < runs:
        return Noted(node | {"optional": True}, f"{first.id}; only in some runs")
    if loose := [name for name, value in given.items() if is_loose(value)] if is_object(given) else []:
        warn(f"{first.name} passes with any {', '.join(loose)}, which varied or is secret")
    if all(status_of(call) == "completed" for call in calls):
        node["status"] = "completed"
        if (outcome := _outcome(calls)) is not None:
            node["output"] = outcome
    return Noted(node, first.id)


def _outcome(calls: dict[Call, GoodRun]) -> Json:
    """What a result says of its success. The data in it is the site's to change."""
    if any(call.output is None or (call.tool and call.tool.awaits_a_person) for call in calls):
        return None
    told = [run.sample(as_told(call.status, call.output, call.error)) for call, run in calls.items()]
    wrote = all(any(effect.writes for effect in run.trial.effects_of(call)) for call, run in calls.items())
    result = loosened([each._replace(value=opened(each.value)) for each in told])
    if is_object(result):
        flags = {
            key: value
            for key, value in result.items()
            if (key in _OUTCOMES or (wrote and isinstance(value, bool)))
            and not isinstance(value, dict | list)
        }
        return flags or None
    # A sentence may hold an id, which one run cannot show.
    is_short = isinstance(result, str) and len(result) <= _LONGEST_OUTCOME
    is_settled = is_short and (len(calls) > 1 or not any(map(str.isdigit, result)))
    return result if isinstance(result, bool) or (wrote and is_settled) else None
