"""Which effects are of one kind, and which kinds the good runs show to be housekeeping."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from replay.cassette.records import Json
from replay.diff.run import Run
from replay.trial.effects import Effect
from replay.trial.noise import address_shape, varies_so
from replay.trial.values import ValuePath, leaves, path_text, unpacked

_LOCAL = ("storage", "cookie", "form", "navigation")
_COMMAND = re.compile(r"[A-Za-z]+(?:[_.:/-][A-Za-z]+)*")
_COMMAND_DEPTH = 2


class Group(NamedTuple):
    kind: str
    operation: str
    address: str
    detail: tuple[str, ...]  # one address can take many kinds of message
    # It is a call's, or takes along at once what the agent supplied. A draft waits for a timer.
    firm: bool


def _group_of(effect: Effect, run: Run) -> Group:
    detail: tuple[str, ...] = ()
    if effect.message and isinstance(data := effect.data, dict):
        detail = tuple(sorted(map(address_shape, data)))
    elif effect.contents and effect.contents.operations:
        detail = tuple(map(str, effect.contents.operations))
    carries = effect.kind == "network" and not effect.on_timer and bool(run.carried_by(effect))
    firm = (carries or (bool(effect.calls) and effect.cause.sure)) and not run.is_habit(effect)
    return Group(
        effect.kind, effect.operation, address_shape(run.noise.skeleton(effect.target)), detail, firm
    )


def _with_a_wildcard(group: Group) -> Iterator[Group]:
    parts = re.split(r"([/:?#])", group.address)
    words = [place for place in range(0, len(parts), 2) if parts[place]]
    for place in reversed(words) if words[1:] else ():
        yield group._replace(address="".join([*parts[:place], "*", *parts[place + 1 :]]))


class Routines:
    def __init__(self, good: Sequence[Run]) -> None:
        """`good` are A and the further good runs. A alone shows nothing."""
        self._good = good if good[1:] else []
        self._wildcards: set[Group] = set()
        self._grouped: dict[Run, dict[Group, list[Effect]]] = {}
        plain = [{_group_of(effect, run) for effect in run.effects} for run in self._good]
        runs_with = Counter(group for groups in plain for group in groups)
        self._shared = {group for group, count in runs_with.items() if count > 1}
        # A part of an address varies if each run has its own, as with a slug.
        own = [
            {wild for group in groups - self._shared for wild in _with_a_wildcard(group)} for groups in plain
        ]
        self._wildcards = set.intersection(*own) if own else set()

    def grouped(self, run: Run) -> dict[Group, list[Effect]]:
        if run not in self._grouped:
            groups = self._grouped[run] = {}
            for effect in run.effects:
                group = _group_of(effect, run)
                if self._wildcards and group not in self._shared:
                    group = next((each for each in _with_a_wildcard(group) if each in self._wildcards), group)
                groups.setdefault(group, []).append(effect)
        return self._grouped[run]

    def _seen(self, group: Group) -> list[tuple[Run, list[Effect]]]:
        return [(run, self.grouped(run).get(group, [])) for run in self._good]

    def is_housekeeping(self, group: Group) -> bool:
        """Then it is not counted."""
        seen = self._seen(group)
        effects = [effect for _, some in seen for effect in some]
        counts = [len(some) for _, some in seen]
        if not effects or group.kind in ("download", "clipboard"):
            return False
        if all(run.is_habit(effect) for run, some in seen for effect in some):
            return True
        if group.firm:
            # A alone may be the run that paid twice.
            return min(counts) > 0 and len(set(counts[1:] if counts[2:] else counts)) > 1
        if group.kind in _LOCAL:
            return True
        on_timer = sum(effect.on_timer for effect in effects) * 2 > len(effects)
        if on_timer or effects[0].message:
            return len(set(counts)) > 1 or (on_timer and counts[0] > 1)
        return len(set(counts[1:] if counts[2:] else counts)) > 1

    def is_expected(self, group: Group) -> bool:
        """Whether a run without it has left something undone."""

        def matters(effect: Effect, run: Run) -> bool:
            is_late = effect.kind != "network" and effect.on_timer and not run.carried_by(effect)
            return not (is_late or (effect.mutating and run.is_habit(effect)))

        return all(any(matters(effect, run) for effect in some) for run, some in self._seen(group))

    def always_carried(self, group: Group) -> set[str]:
        """What the agent supplied, and every good run sent this way."""
        return set.intersection(*(set().union(*map(run.carried_by, some)) for run, some in self._seen(group)))

    def unlike_any(self, group: Group, run: Run) -> Iterator[tuple[Effect, str]]:
        """Each of the run's effects that is not in the shape that was seen, with what is new about it."""
        seen = self._seen(group)
        addresses = sorted({good.noise.skeleton(each.target) for good, some in seen for each in some})
        statuses = {failure_of(each) for _, some in seen for each in some}
        names = {name for _, some in seen for each in some for name in _fields(each)}
        commands = _closed_sets([some for _, some in seen if some])
        for effect in self.grouped(run).get(group, []):
            address = run.noise.skeleton(effect.target)
            if not varies_so(addresses, address, only_ids=False):
                yield effect, "this address"
            elif (status := failure_of(effect)) and status not in statuses:
                yield effect, f"the status {status}"
            elif unseen := sorted(_fields(effect) - names):
                yield effect, f"the field {unseen[0]}"
            else:
                for path, value in _commands(effect):
                    is_typed = any(str(value) in text for text in run.supplied)
                    if path in commands and value not in commands[path] and not is_typed:
                        yield effect, f"{path_text(path)} = {value}"


def failure_of(effect: Effect) -> int | str | None:
    status = outcome_of(effect)
    return status if isinstance(status, str) or (status or 0) >= 400 else None


def outcome_of(effect: Effect) -> int | str | None:
    """None if it is no request, or if the page or the run ended first."""
    if not (request := effect.request) or effect.kind == "cookie":
        return None
    failed = request.error and "ERR_ABORTED" not in request.error
    return request.status or ("failed" if failed else None)


def _fields(effect: Effect) -> set[str]:
    data = effect.data if effect.kind == "network" else None
    return set(map(address_shape, data)) if isinstance(data, dict) else set()


def _commands(effect: Effect) -> Iterator[tuple[ValuePath, Json]]:
    """Words near the top of a message say what it asks for, as in `action: ping`."""
    for path, value in leaves(unpacked(effect.data)) if effect.kind == "network" else ():
        if 0 < len(path) <= _COMMAND_DEPTH and isinstance(value, str) and _COMMAND.fullmatch(value):
            yield path, value


def _closed_sets(runs: Sequence[Sequence[Effect]]) -> dict[ValuePath, set[Json]]:
    """The fields that take the same words in all these runs."""
    found: list[defaultdict[ValuePath, set[Json]]] = [defaultdict(set) for _ in runs]
    for words, effects in zip(found, runs, strict=True):
        for path, value in (each for effect in effects for each in _commands(effect)):
            words[path].add(value)
    return {path: words for path, words in found[0].items() if all(run[path] == words for run in found[1:])}
