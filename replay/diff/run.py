"""One side of a comparison."""

import bisect
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec

from replay.cassette.records import ToolAdded, ToolRemoved
from replay.diff.steps import steps_of
from replay.trial.effects import Effect
from replay.trial.noise import Noise
from replay.trial.supplied import Supplied, supplied_by
from replay.trial.trial import Trial
from replay.trial.values import leaves, unpacked

if TYPE_CHECKING:
    from replay.suites.model import Suite
    from replay.trial.dom import Page

_BY_SCRIPT = frozenset({"fetch", "xhr", "beacon", "eventsource"})


class Run:
    def __init__(self, trial: Trial, noise: Noise, suite: "Suite | None", offline: bool) -> None:
        """`offline` if any of the runs was served from a recording."""
        self.trial, self.noise, self.offline = trial, noise, offline
        self.steps = steps_of(trial)
        # Chrome tells of no cookie in a response that it was handed from a recording.
        effects = [
            effect
            for effect in filter(_worth_comparing, trial.effects)
            if not (offline and effect.operation == "response.set-cookie")
        ]
        ignored, self._reads = _listed(effects, suite) if suite else ([], set())
        self.set_aside = dict.fromkeys(ignored, "the suite ignores it")
        self.from_drafts: dict[Effect, set[str]] = {}  # fields that a save has only because of a draft
        self.effects = list(self._without_drafts(each for each in effects if each not in self.set_aside))
        self._supplied = Supplied(trial.agent_steps)
        self._carried: dict[Effect, set[str]] = {}
        self._tools: dict[int, dict[str, ToolAdded]] = {}

    @cached_property
    def drafted_a_new_thing(self) -> bool:
        return any(save.target != plain.target for save, plain in self.trial.drafts.undrafted.items())

    def _without_drafts(self, effects: Iterable[Effect]) -> Iterator[Effect]:
        """As they would have been in a quicker run, in which the page saved no draft."""
        drafts = self.trial.drafts
        moved = {save.target: plain.target for save, plain in drafts.undrafted.items()}
        deleted = {
            _item(each): each.at
            for each in self.trial.effects
            if each.method == "DELETE" and _went_through(each)
        }
        for effect in effects:
            is_draft = effect.on_timer and not effect.calls and effect.method in ("PUT", "PATCH", "POST")
            if is_draft and _went_through(effect) and effect.at < deleted.get(_item(effect), 0):
                self.set_aside[effect] = "a draft that the run later deleted"
                continue
            address = effect.target.removeprefix(self.noise.site)
            if effect in drafts.superseded or (address in moved and effect.operation.startswith("history.")):
                self.set_aside[effect] = "a draft that the agent's save replaced, or what it led to"
                continue
            plain = drafts.undrafted.get(effect, effect)
            if address in moved and effect.kind in ("navigation", "form", "cookie"):
                plain = msgspec.structs.replace(
                    effect, target=effect.target.removesuffix(address) + moved[address]
                )
            self.from_drafts[plain] = drafts.made_up_fields.get(effect, set())
            yield plain

    @cached_property
    def page(self) -> "Page | None":
        return self.trial.page()

    @cached_property
    def supplied(self) -> set[str]:
        return {value for step in self.trial.agent_steps for value in supplied_by(step)}

    @cached_property
    def returned(self) -> set[str]:
        return {str(value) for call in self.trial.calls for _, value in leaves(unpacked(call.output))}

    def carried_by(self, effect: Effect) -> set[str]:
        """What it holds of what the agent supplied."""
        if effect not in self._carried:
            found = self._supplied.carried_by(effect) if self._supplied else []
            self._carried[effect] = {value for _, value in found}
        return self._carried[effect]

    def is_habit(self, effect: Effect) -> bool:
        """A read or a poller's request. It only matters whether it happens at all."""
        return (
            not effect.mutating
            or effect in self._reads
            or effect.cause.rule == "repeat"
            or (effect.cause.by == "page" and effect.on_timer)
        )

    def tools_at(self, moment: float) -> dict[str, ToolAdded]:
        changes = bisect.bisect(self._tool_changes, moment)
        if changes not in self._tools:
            self._tools[changes] = {tool.name: tool for tool in self.trial.tools_at(moment)}
        return self._tools[changes]

    @cached_property
    def _tool_changes(self) -> list[float]:
        return sorted(each.at for each in (*self.trial.records(ToolAdded), *self.trial.records(ToolRemoved)))


def _worth_comparing(effect: Effect) -> bool:
    """Files that load, and reads that no call made, depend on the cache and the clock."""
    if effect.kind == "dom" or (effect.source == "other" and not effect.mutating):  # such as the tab's icon
        return False
    failed = effect.request is not None and (effect.request.status or 0) >= 400
    return effect.mutating or failed or (bool(effect.calls) and effect.source in _BY_SCRIPT)


def _item(effect: Effect) -> tuple[str, ...]:
    """Its collection and its name. A site may write and delete them under different prefixes."""
    return tuple(effect.target.partition("?")[0].rstrip("/").split("/")[-2:])


def _went_through(effect: Effect) -> bool:
    return effect.kind == "network" and effect.request is not None and 0 < (effect.request.status or 0) < 300


def _listed(effects: Sequence[Effect], suite: "Suite") -> tuple[list[Effect], set[Effect]]:
    """Those that surely fit its `ignore`, and its `reads`."""
    from replay.checks.effects.matcher import Observed  # slow to load, and most diffs have no suite

    seen = [Observed(effect, effect.writes) for effect in effects]
    ignored, reads = (
        [each.effect for each in seen if any(matcher.fits(each) for matcher in matchers)]
        for matchers in (suite.ignore, suite.reads)
    )
    return ignored, set(reads)
