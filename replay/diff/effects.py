"""Comparing what two runs did to the world."""

import bisect
import re
from collections.abc import Callable, Hashable, Iterator, Sequence

from replay.cassette.records import Action, Json
from replay.diff.findings import Finding, Leeway, Weight
from replay.diff.routines import Group, Routines, failure_of, outcome_of
from replay.diff.run import Run
from replay.diff.steps import Pair, ids_of
from replay.diff.values import LOST, Comparer, Mismatch
from replay.text.urls import origin_of
from replay.trial.calls import Call
from replay.trial.effects import Effect
from replay.trial.noise import differ_in_digits
from replay.trial.steps import time_of

_NOT_COUNTED = "housekeeping is not counted"
_REPLACING = ("PUT", "PATCH")
_JSON_START = re.compile(r'\{\s*["}]|\[\s*["{]')
_FRAME_WORD = re.compile(r"[A-Za-z][A-Za-z0-9_./:-]{2,}")


class EffectComparison:
    def __init__(
        self, runs: tuple[Run, Run], pairs: Sequence[Pair], comparer: Comparer, routines: Routines
    ) -> None:
        self._runs, self._pairs, self._comparer, self._routines = runs, pairs, comparer, routines
        # The place, among the aligned steps, of the step that each effect goes with.
        self._places = [self._placed(0), self._placed(1)]
        self._own_ways = {
            step.id + "ab"[side]
            for side, run in enumerate(runs)
            for step in run.trial.agent_steps
            if isinstance(step, Action) and step.kind == "navigate"
        }

    def _placed(self, side: int) -> dict[Effect, int]:
        steps = [(step, place) for place, pair in enumerate(self._pairs) if (step := pair[side])]
        of_step = {step.id: place for step, place in steps}
        times, places = [time_of(step) for step, _ in steps], [-1, *(place for _, place in steps)]
        return {
            effect: next(
                (of_step[step] for step in effect.cause.steps if step in of_step),
                places[bisect.bisect(times, effect.at)],
            )
            for effect in (*self._runs[side].effects, *self._runs[side].set_aside)
        }

    def findings(self, until: float) -> Iterator[Finding]:
        for side, run in enumerate(self._runs):
            for effect, why in run.set_aside.items():
                yield self._alone(side, effect, _name(effect), set_aside=why)
        first, second = map(self._routines.grouped, self._runs)
        left: list[Effect] = []
        right: list[Effect] = []
        for group in first | second:
            whole, b = first.get(group, []), second.get(group, [])
            a = [effect for effect in whole if effect.at < until]
            if self._routines.is_housekeeping(group):
                yield from self._housekeeping(group, a, b, in_full=a == whole)
            else:
                left += a
                right += b
        yield from self._counted(left, right)

    def _counted(self, left: list[Effect], right: list[Effect]) -> Iterator[Finding]:
        groups = [
            {effect: group for group, some in self._routines.grouped(run).items() for effect in some}
            for run in self._runs
        ]
        left, right = (sorted(side, key=lambda effect: effect.at) for side in (left, right))

        def exactly(side: int, effect: Effect) -> Hashable:
            target = effect.target if side else self._comparer.ids.carry(effect.target)
            return groups[side][effect], self._runs[side].noise.skeleton(target)

        def loosely(side: int, effect: Effect) -> Hashable:
            return groups[side][effect][:3]

        # Attribution by timing can put one effect under different steps, so a second round ignores the step.
        for key, by_step in ((exactly, True), (exactly, False), (loosely, True), (loosely, False)):
            pairs, left, right = self._paired(left, right, key, by_step)
            for a, b in pairs:
                yield from self._compared(a, b)
        for side, unpaired in enumerate((left, right)):
            elsewhere = {exactly(1 - side, effect) for effect in groups[1 - side]}
            told = set()
            for effect in unpaired:
                name = exactly(side, effect)
                if self._runs[side].is_habit(effect) and (name in elsewhere or name in told):
                    yield self._alone(side, effect, _name(effect), set_aside="repeats are not counted")
                    continue
                told.add(name)
                finding = self._only(side, effect)
                if effect.on_timer and not effect.calls and name in elsewhere:  # one draft more
                    finding.weight = Weight.HOUSEKEEPING
                yield finding

    def _paired(
        self, left: list[Effect], right: list[Effect], key: Callable[[int, Effect], Hashable], by_step: bool
    ) -> tuple[list[tuple[Effect, Effect]], list[Effect], list[Effect]]:
        waiting: dict[Hashable, list[Effect]] = {}
        for effect in reversed(right):
            waiting.setdefault((self._places[1][effect] * by_step, key(1, effect)), []).append(effect)
        pairs, unpaired = [], []
        for effect in left:
            if partners := waiting.get((self._places[0][effect] * by_step, key(0, effect))):
                pairs.append((effect, partners.pop()))
            else:
                unpaired.append(effect)
        taken = {partner for _, partner in pairs}
        return pairs, unpaired, [effect for effect in right if effect not in taken]

    def _housekeeping(
        self, group: Group, a: list[Effect], b: list[Effect], *, in_full: bool
    ) -> Iterator[Finding]:
        """It is not counted. It must keep its shape, carry the agent's values, and leave the same behind."""
        run = self._runs[1]
        if a and not b and in_full and self._routines.is_expected(group):
            yield self._only(0, a[-1])
            return
        if a or b:
            effect = (b or a)[-1]
            if len(a) != len(b) or len(a) > 1:
                counts = f"{_name(effect)} ({len(a)} in A, {len(b)} in B)"
                yield self._alone(int(bool(b)), effect, counts, set_aside=_NOT_COUNTED)
        for effect, news in self._routines.unlike_any(group, run):
            yield self._alone(1, effect, f"{effect.operation} {effect.target}: no good run has {news}")
        for side, effects in enumerate((a, b)):
            for effect in effects:
                if effect.kind == "network" and effect.payload is None:
                    yield self._alone(side, effect, f"{_name(effect)}: body", unknown="not recorded")
        if not (a and b and in_full) or group.kind not in ("network", "storage"):
            return
        carried = set().union(*map(run.carried_by, b))
        for value in sorted((self._routines.always_carried(group) & run.supplied) - carried):
            yield self._alone(1, b[-1], f'{_name(b[-1])} carries "{value}" only in A', weight=Weight.WORK)
        if carried or a[-1].kind == "storage" or a[-1].method in _REPLACING:
            yield from self._compared(a[-1], b[-1], incidental=not group.firm)

    def _weight(self, side: int, effect: Effect) -> Weight:
        """A guess at whether it is the agent's work. It only orders the list."""
        run = self._runs[side]
        if effect.calls:
            return Weight.LEADS
        if run.is_habit(effect) or effect.cause.by in ("page", "setup"):
            return Weight.HOUSEKEEPING
        if effect.kind == "navigation":
            return Weight.LEADS if f"{effect.cause.step}{'ab'[side]}" in self._own_ways else Weight.FOLLOWS
        if effect.kind in ("download", "clipboard") or (effect.kind != "cookie" and run.carried_by(effect)):
            return Weight.WORK
        is_plain = effect.kind == "network" and not (effect.on_timer or effect.method == "WEBSOCKET")
        return Weight.WORK if is_plain else Weight.HOUSEKEEPING

    def _alone(
        self,
        side: int,
        effect: Effect,
        message: str,
        *,
        weight: Weight | None = None,
        set_aside: str = "",
        unknown: str = "",
    ) -> Finding:
        place = self._places[side][effect]
        ids = list(ids_of(self._pairs[place] if place >= 0 else (None, None)))
        ids[side] = effect.id
        weight = weight or self._weight(side, effect)
        return Finding(
            "effect", place, ids[0], ids[1], message, weight=weight, set_aside=set_aside, unknown=unknown
        )

    def _only(self, side: int, effect: Effect) -> Finding:
        place = self._places[side][effect]
        step = self._pairs[place][side] if place >= 0 else None
        cause = f"{step.name}: " if isinstance(step, Call) and effect.calls else ""
        message = f"{cause}{effect.operation} {effect.target} happens only in {'AB'[side]}"
        return self._alone(side, effect, message)

    def _compared(self, a: Effect, b: Effect, incidental: bool = False) -> Iterator[Finding]:
        weight = min(self._weight(0, a), self._weight(1, b))

        def finding(what: Mismatch, leeway: Leeway, weight: Weight = weight) -> Finding:
            return Finding(
                "effect", self._places[0][a], a.id, b.id, what, f"{_name(b)}: ", weight, leeway,
                (a, what.path), incidental,
            )  # fmt: skip

        # Offline, nothing leaves the browser, so there is nothing to block.
        if a.blocked != b.blocked and not self._runs[0].offline:
            yield finding(Mismatch("blocked", a.blocked, b.blocked), Leeway.NONE)
        if a.request and b.request and (a.cross_origin or b.cross_origin):
            origins = origin_of(a.request.url), origin_of(b.request.url)
            yield from (finding(each, Leeway.IDS) for each in self._comparer.mismatches(*origins, "origin"))
        for each in self._comparer.mismatches(a.target, b.target, "the address"):
            yield finding(each, Leeway.ANY)
        outcomes = outcome_of(a), outcome_of(b)
        if all(outcomes) and outcomes[0] != outcomes[1]:
            if a.writes is not False and (failure_of(a) or failure_of(b)):
                yield finding(Mismatch("status", *outcomes), Leeway.NONE, Weight.LEADS)
            else:
                yield finding(Mismatch("status", *outcomes), Leeway.SEEN)
        if a.request and a.kind != "network":
            return
        if self._runs[0].is_habit(a) and self._runs[1].is_habit(b):
            return
        old, new = _contents(a), _contents(b)
        if isinstance(old, dict) and isinstance(new, dict):
            drafted = self._runs[0].from_drafts[a] | self._runs[1].from_drafts[b]
            for name in sorted(drafted):
                yield self._alone(1, b, f"{_name(b)}: body.{name}", set_aside="it repeats a draft's answer")
            old, new = ({key: side[key] for key in side if key not in drafted} for side in (old, new))
        for each in self._comparer.mismatches(old, new, "body" if a.request else "value"):
            is_plain = each.excuse or self._is_plainly_the_agents(each, a)
            yield finding(each, Leeway.ANY, weight if is_plain else max(weight, Weight.FOLLOWS))

    def _is_plainly_the_agents(self, field: Mismatch, effect: Effect) -> bool:
        """Other fields may hold keys that the page drew."""
        texts = str(field.a), str(field.b)
        supplied = (
            value in text for run, text in zip(self._runs, texts, strict=True) for value in run.supplied
        )
        return (bool(effect.calls) and not differ_in_digits(*texts)) or any(supplied)


def _name(effect: Effect) -> str:
    return f"{effect.operation} {effect.target.partition('?')[0]}"


def _contents(effect: Effect) -> Json:
    if (payload := effect.payload) is None:
        return LOST
    if effect.contents and effect.contents.fields is not None:
        files = [content.decode("latin-1") if content else LOST for content in effect.contents.files]
        return {**effect.contents.fields, **({"(files)": files} if files else {})}
    if effect.contents and effect.contents.text is None:  # compressed, or not text
        return payload.encode(errors="surrogateescape").decode("latin-1")
    if effect.message and not isinstance(effect.data, str) and (frame := _frame_of(payload)):
        return {"(frame)": frame} | data if isinstance(data := effect.data, dict) else [frame, data]
    return effect.data


def _frame_of(message: str) -> str:
    """The words around a message's JSON, such as a command or a channel. Its counters and offsets are left out."""
    start, end = _JSON_START.search(message), max(message.rfind("}"), message.rfind("]"))
    return " ".join(_FRAME_WORD.findall(f"{message[: start.start()]} {message[end + 1 :]}")) if start else ""
