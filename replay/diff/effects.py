"""Comparing what two runs did to the world."""

from collections import Counter
from collections.abc import Callable, Iterator

from replay.cassette.records import Json
from replay.diff.values import LOST, Comparer, Mismatch
from replay.json_text import parsed
from replay.terminal_text import well_formed
from replay.trial.effects import Effect
from replay.trial.requests import Request
from replay.trial.trial import Trial
from replay.urls import origin_of

_BY_SCRIPT = frozenset({"fetch", "xhr", "beacon", "eventsource"})

# An effect with the place, among the aligned steps, of the step that it goes with.
Placed = tuple[int, Effect]
Key = tuple[str, str, str]


def worth_comparing(effect: Effect) -> bool:
    """Files that load, and reads that no call made, depend on the cache and the clock."""
    if effect.kind == "dom" or (effect.source == "other" and not effect.mutating):  # such as the tab's icon
        return False
    failed = effect.request is not None and (effect.request.status or 0) >= 400
    return effect.mutating or failed or (bool(effect.calls) and effect.source in _BY_SCRIPT)


def is_offline(trial: Trial) -> bool:
    """Whether it is a replay whose site was served from a recording."""
    return bool(trial.cassette.started.provenance.get("offline"))


def _is_habit(effect: Effect) -> bool:
    return (
        not effect.mutating
        or effect.cause.rule == "repeat"
        or (effect.cause.by == "page" and effect.on_timer)
    )


def pair_effects(
    a: list[Placed], b: list[Placed], trials: tuple[Trial, Trial], comparer: Comparer
) -> Iterator[tuple[int, Effect | None, Effect | None]]:
    """Writes are counted; of a read or a poller, it only matters whether it happened at all."""

    def key_a(effect: Effect) -> Key:
        return effect.kind, effect.operation, comparer.a.skeleton(comparer.ids.carry(effect.target))

    def key_b(effect: Effect) -> Key:
        return effect.kind, effect.operation, comparer.b.skeleton(effect.target)

    left, right = a, b
    # Attribution by timing can put one effect under different steps, so a second round ignores the step.
    for by_step in (True, False):
        waiting: dict[tuple[int, Key], list[Placed]] = {}
        for placed in reversed(right):
            waiting.setdefault((placed[0] * by_step, key_b(placed[1])), []).append(placed)
        unpaired = []
        for place, effect in left:
            if partners := waiting.get((place * by_step, key_a(effect))):
                yield place, effect, partners.pop()[1]
            else:
                unpaired.append((place, effect))
        left, right = unpaired, [placed for partners in waiting.values() for placed in partners]
    yield from (
        (place, effect, None) for place, effect in _notable(left, key_a, set(map(key_b, trials[1].effects)))
    )
    yield from (
        (place, None, effect) for place, effect in _notable(right, key_b, set(map(key_a, trials[0].effects)))
    )


def _notable(unpaired: list[Placed], key: Callable[[Effect], Key], elsewhere: set[Key]) -> Iterator[Placed]:
    seen: Counter[Key] = Counter(elsewhere)
    for place, effect in unpaired:
        if not (_is_habit(effect) and seen[key(effect)]):
            yield place, effect
        seen[key(effect)] += 1


def effect_mismatch(a: Effect, b: Effect, trials: tuple[Trial, Trial], comparer: Comparer) -> Mismatch | None:
    name = f"{b.operation} {b.target}"
    # Offline, nothing leaves the browser, so there is nothing to block.
    if a.blocked != b.blocked and not any(map(is_offline, trials)):
        return Mismatch(f"{name}: blocked", a.blocked, b.blocked)
    if not (a.request and b.request):
        return _contents_mismatch(a, b, f"{name}: value", comparer)
    if (a.cross_origin or b.cross_origin) and (
        found := comparer.mismatch(origin_of(a.request.url), origin_of(b.request.url), f"{name}: origin")
    ):
        return found
    outcomes = _outcome(a.request), _outcome(b.request)
    if all(outcomes) and outcomes[0] != outcomes[1]:
        return Mismatch(f"{name}: status", *outcomes)
    return _contents_mismatch(a, b, f"{name}: body", comparer) if a.kind == "network" else None


def _contents_mismatch(a: Effect, b: Effect, name: str, comparer: Comparer) -> Mismatch | None:
    if _is_habit(a) and _is_habit(b):
        return None
    first, second = _contents(a), _contents(b)
    if first is LOST or second is LOST:
        return Mismatch(name, first, second)
    return comparer.mismatch(first, second, name)


def _contents(effect: Effect) -> Json:
    if (payload := effect.payload) is None:
        return LOST
    if effect.contents and effect.contents.fields is not None:
        files = [content.decode("latin-1") if content else LOST for content in effect.contents.files]
        return {**effect.contents.fields, **({"(files)": files} if files else {})}
    return parsed(well_formed(payload)) if effect.contents or effect.message else parsed(effect.value)


def _outcome(request: Request) -> int | str | None:
    """None if the page or the run ended first."""
    failed = request.error and "ERR_ABORTED" not in request.error
    return request.status or ("failed" if failed else None)
