"""Drafts: what an editor saves by itself while a slow agent types, before the agent saves the same fields."""

import bisect
import math
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import msgspec

from replay.cassette.records import Action, Json
from replay.json_text import parsed
from replay.trial.effects import Effect
from replay.trial.steps import time_of
from replay.urls import path_and_query

if TYPE_CHECKING:
    from replay.trial.trial import Trial

_BY_SCRIPT = ("fetch", "xhr", "beacon")
_ANSWER_SECONDS = 1.0  # within which a page follows up an answer
_MOST_SAVES_TRIED = 20


class Drafts:
    def __init__(self, trial: "Trial") -> None:
        self._trial = trial
        self._steps = {step.id: step for step in trial.agent_steps}
        self.superseded: set[Effect] = set()  # the drafts, and the pings that their answers led to
        # A first draft may give the thing its own address. This is the save as it would have gone without.
        self.undrafted: dict[Effect, Effect] = {}
        self.made_up_fields: dict[Effect, set[str]] = {}  # of a save, which only repeat a draft's answer
        self._traffic = [each for each in trial.effects if each.kind == "network" and each.request]
        if any(isinstance(step, Action) for step in self._steps.values()):
            writes = [each for each in self._traffic if each.writes and _keys(each)]
            saves = [each for each in writes if each.cause.by == "agent" and not each.on_timer]
            for first in (each for each in writes if each.on_timer and not each.calls):
                if first not in self.superseded:
                    later = bisect.bisect(saves, first.at, key=lambda each: each.at)
                    raced = [each for each in saves[later - 1 : later] if self._only_repeats(first, each)]
                    self._follow(first, [*raced, *saves[later:]])

    def _follow(self, first: Effect, saves: Sequence[Effect]) -> None:
        for save in (each for each in saves[:_MOST_SAVES_TRIED] if self._is_a_draft_of(first, each)):
            trail = _Trail(self._trial, first)
            later = (time_of(step) for step in self._steps.values() if time_of(step) > save.at)
            found = list(self._along(trail, save, until=min(later, default=math.inf)))
            has_moved = _path(save) != _path(first) and not _path(first).startswith(
                _path(save).rstrip("/") + "/"
            )
            if not has_moved or (trail.led_to(save) and save.method == first.method):
                self.superseded.update(each for each in (first, *found) if each.writes)
                self.made_up_fields[save] = {
                    key for key in _keys(save) - _keys(first) if trail.gave(save.data[key])
                }
                if has_moved:
                    self.undrafted[save] = msgspec.structs.replace(save, target=first.target, url=first.url)
                return

    def _along(self, trail: "_Trail", save: Effect, until: float) -> Iterator[Effect]:
        first = trail.first
        for effect in self._traffic:
            if not (first.at < effect.at < until and effect is not save and effect.source in _BY_SCRIPT):
                continue
            if effect.on_timer and self._is_a_draft_of(effect, save):
                is_replaced = effect.at < save.at or self._only_repeats(effect, save)
                belongs = is_replaced and (_path(effect) == _path(first) or trail.led_to(effect))
            else:
                is_unasked = (
                    effect.on_timer or effect.source == "beacon" or trail.has_just_answered(effect.at)
                )
                is_aside = (
                    effect.method != "DELETE"
                    and _path(effect) != _path(save)
                    and not _share_fields(effect, save)
                )
                belongs = is_unasked and (is_aside or not effect.writes) and trail.led_to(effect)
            if belongs:
                trail.add(effect)
                yield effect

    def _only_repeats(self, draft: Effect, save: Effect) -> bool:
        """Its timer was already running when the agent saved."""
        is_a_copy = _keys(draft) == _keys(save) and draft.source == save.source
        return (
            not is_a_copy
            and _path(draft) == _path(save)
            and all(draft.data[key] == save.data[key] for key in _keys(draft) & _keys(save))
            and not any(save.at < time_of(step) < draft.at for step in self._steps.values())
        )

    def _is_a_draft_of(self, draft: Effect, save: Effect) -> bool:
        """Two writes alike in every way, both from clicks, are two things done."""
        step = self._steps.get(draft.cause.step or "")
        is_typed = isinstance(step, Action) and step.kind in ("type", "select")
        differs = _keys(draft) != _keys(save) or draft.source != save.source
        same_host = (draft.url or "").removesuffix(draft.target) == (save.url or "").removesuffix(save.target)
        is_graphql = bool(draft.contents and draft.contents.operations)
        return _share_fields(draft, save) and same_host and not is_graphql and (is_typed or differs)


class _Trail:
    """The answers to a draft and to what followed from it."""

    def __init__(self, trial: "Trial", first: Effect) -> None:
        self._trial, self.first = trial, first
        self._answers: list[str] = []
        self._moments: list[float] = []
        self.add(first)
        answer = parsed(self._answers[0])
        self._ids = {str(answer[key]) for key in ("id", "pk") if isinstance(answer, dict) and key in answer}

    def add(self, effect: Effect) -> None:
        assert effect.request
        self._answers.append(_text(self._trial.response_body(effect.request)))
        self._moments += filter(None, [effect.request.responded, effect.request.ended])

    def has_just_answered(self, moment: float) -> bool:
        return any(0 <= moment - answered <= _ANSWER_SECONDS for answered in self._moments)

    def gave(self, value: Json) -> bool:
        return value != "" and any(str(value) in answer for answer in self._answers)

    def led_to(self, effect: Effect) -> bool:
        """Whether these answers gave its address, which nothing before them had."""
        path = _path(effect)
        whole = re.compile(re.escape(path) + r"(?![\w/-])")
        if not (self._ids.intersection(path.split("/")) or any(map(whole.search, self._answers))):
            return False
        earlier = (each for each in self._trial.requests if each.sent.at < self.first.at)
        return not any(
            path_and_query(each.url).partition("?")[0] == path
            or (
                each.sent.type in ("Document", "Fetch", "XHR")
                and whole.search(_text(self._trial.response_body(each)))
            )
            for each in earlier
        )


def _text(body: bytes | None) -> str:
    return (body or b"").decode(errors="replace").replace("\\/", "/")


def _path(effect: Effect) -> str:
    return effect.target.partition("?")[0]


def _keys(effect: Effect) -> set[str]:
    return set(data) if isinstance(data := effect.data, dict) else set()


def _share_fields(draft: Effect, save: Effect) -> bool:
    shared = len(_keys(draft) & _keys(save))
    return shared > 0 and shared * 3 >= len(_keys(draft)) * 2 and shared * 3 >= len(_keys(save))
