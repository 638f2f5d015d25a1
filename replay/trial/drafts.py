"""Drafts: what an editor saves by itself while a slow agent types, before the agent saves the same fields."""

import bisect
import dataclasses
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

import msgspec

from replay.cassette.records import Action, Json
from replay.text.json_text import parsed
from replay.text.urls import path_and_query
from replay.trial.effects import Effect
from replay.trial.form_fields import urlencoded_fields
from replay.trial.requests import Request, header
from replay.trial.steps import Step, time_of
from replay.trial.values import leaves

_BY_SCRIPT = ("fetch", "xhr", "beacon")
_ANSWER_SECONDS = 1.0  # within which a page follows up an answer
_MOST_SAVES_TRIED = 20
_CREATED = 201
_ID = re.compile(r"(?i:(?:.*[_-])?(?:uu)?id|pk)|.*[a-z]I[dD]")
_PATH = re.compile(r"(?://[^/\s\"']+)?(/[\w/.%~:@+=-]*)")
_BLANK = (None, "", 0, "0")


class _Run(Protocol):
    @property
    def agent_steps(self) -> list[Step]: ...

    @property
    def effects_beyond_the_dom(self) -> list[Effect]: ...

    @property
    def requests(self) -> list[Request]: ...

    def response_body(self, request: Request) -> bytes | None: ...


class Drafts:
    def __init__(self, trial: _Run) -> None:
        self._trial = trial
        self._steps = {step.id: step for step in trial.agent_steps}
        self._moves = sorted(map(time_of, trial.agent_steps))
        self.superseded: set[Effect] = set()  # the drafts, and the pings that their answers led to
        # A first draft may give the thing its own address. This is the save as it would have gone without.
        self.undrafted: dict[Effect, Effect] = {}
        # Of a save, as sent and as undrafted: the fields that only repeat a draft's answer.
        self.made_up_fields: dict[Effect, set[str]] = {}
        self._traffic = [
            each for each in trial.effects_beyond_the_dom if each.kind == "network" and each.request
        ]
        self._heard = _Heard(trial)
        self._followed: set[tuple[str, Effect]] = set()
        if any(isinstance(step, Action) for step in self._steps.values()):
            firsts = _with_fields(each for each in self._traffic if each.on_timer and not each.calls)
            asked = (each for each in self._traffic if each.cause.by == "agent" and not each.on_timer)
            saves = _with_fields(asked) if firsts else []
            for first in firsts:
                if first not in self.superseded:
                    later = bisect.bisect(saves, first.at, key=lambda each: each.at)
                    raced = [each for each in saves[later - 1 : later] if self._only_repeats(first, each)]
                    self._follow(first, [*raced, *saves[later : later + _MOST_SAVES_TRIED]])

    def _follow(self, first: Effect, saves: Sequence[Effect]) -> None:
        for save in (each for each in saves if self._is_a_draft_of(first, each)):
            trail = _Trail(self._trial, first)
            has_moved = not _is_at_or_under(first, save)
            is_an_update = save.method == first.method or (first.method, save.method) in (
                ("POST", "PUT"),
                ("POST", "PATCH"),
            )
            if has_moved and not (is_an_update and self._led_to(trail, save)):
                continue
            if _are_two_things(first, save, trail) or (_path(first), save) in self._followed:
                continue
            self._followed.add((_path(first), save))
            found = list(self._along(trail, save, until=self._next_move(save.at)))
            self.superseded.update(each for each in (first, *found) if each.writes)
            plain = self.undrafted.setdefault(save, _undrafted(save, first, trail, has_moved=has_moved))
            self.made_up_fields[plain] = made_up = self.made_up_fields.setdefault(save, set())
            made_up.update(key for key in _keys(save) - _keys(first) if trail.gave(save.data[key]))
            return

    def _next_move(self, moment: float) -> float:
        at = bisect.bisect(self._moves, moment)
        return self._moves[at] if at < len(self._moves) else math.inf

    def _along(self, trail: "_Trail", save: Effect, until: float) -> Iterator[Effect]:
        first = trail.first
        start = bisect.bisect(self._traffic, first.at, key=lambda each: each.at)
        for effect in self._traffic[start : bisect.bisect_left(self._traffic, until, key=lambda x: x.at)]:
            if effect is save or effect.source not in _BY_SCRIPT:
                continue
            if effect.on_timer and self._is_a_draft_of(effect, save):
                belongs = (
                    (effect.at < save.at or self._only_repeats(effect, save))
                    and (_path(effect) == _path(first) or self._led_to(trail, effect))
                    and not _are_two_things(effect, save, trail)
                )
            else:
                is_unasked = (
                    effect.on_timer or effect.source == "beacon" or trail.has_just_answered(effect.at)
                )
                is_aside = (
                    effect.method != "DELETE"
                    and _path(effect) != _path(save)
                    and not _share_fields(effect, save)
                )
                belongs = is_unasked and (is_aside or not effect.writes) and self._led_to(trail, effect)
            if belongs:
                trail.add(effect)
                yield effect

    def _led_to(self, trail: "_Trail", effect: Effect) -> bool:
        """Whether those answers gave its address, which nothing before them had."""
        path = _path(effect)
        return trail.names(path) and not self._heard.before(trail.first.at, path)

    def _only_repeats(self, draft: Effect, save: Effect) -> bool:
        """Its timer was already running when the agent saved."""
        is_a_copy = _keys(draft) == _keys(save) and draft.source == save.source and draft.method == "POST"
        return (
            not is_a_copy
            and _path(draft) == _path(save)
            and all(draft.data[key] == save.data[key] for key in _keys(draft) & _keys(save))
            and self._next_move(save.at) >= draft.at
        )

    def _is_a_draft_of(self, draft: Effect, save: Effect) -> bool:
        """Two writes alike in every way, both from clicks, are two things done. A PUT replaces the last."""
        step = self._steps.get(draft.cause.step or "")
        is_typed = isinstance(step, Action) and step.kind in ("type", "select")
        differs = _keys(draft) != _keys(save) or draft.source != save.source or save.method == "PUT"
        same_host = (draft.url or "").removesuffix(draft.target) == (save.url or "").removesuffix(save.target)
        is_graphql = bool(draft.contents and draft.contents.operations)
        return _share_fields(draft, save) and same_host and not is_graphql and (is_typed or differs)


class _Heard:
    """The paths that were asked for, or that an answer named. Answers are read only as far as a question needs."""

    def __init__(self, trial: _Run) -> None:
        self._trial = trial
        self._unread = sorted(trial.requests, key=lambda each: each.sent.at, reverse=True)
        self._first: dict[str, float] = {}

    def before(self, moment: float, path: str) -> bool:
        while self._unread and self._unread[-1].sent.at < moment:
            request = self._unread.pop()
            is_read = request.sent.type in ("Document", "Fetch", "XHR")
            named = _PATH.findall(_text(self._trial.response_body(request))) if is_read else []
            for each in {path_and_query(request.url).partition("?")[0], *named}:
                self._first.setdefault(each, request.sent.at)
        return self._first.get(path, math.inf) < moment


class _Trail:
    """The answers to a draft and to what followed from it."""

    def __init__(self, trial: _Run, first: Effect) -> None:
        self._trial, self.first = trial, first
        self._moments: list[float] = []
        self._paths: set[str] = set()
        self._sent: set[str] = set()
        self._given: set[str] = set()
        answer = self.add(first)
        found = [(len(path), str(value)) for path, value in leaves(answer) if path[-1:] in (("id",), ("pk",))]
        top = min(found, default=(0, ""))[0]
        self.ids = {value for depth, value in found if depth == top}  # of the thing, and not of its author

    def add(self, effect: Effect) -> Json:
        assert effect.request
        text = _text(self._trial.response_body(effect.request))
        answer = parsed(text)
        self._paths.update(_PATH.findall(f"{header(effect.request.response_headers, 'location')} {text}"))
        self._sent.update(str(value) for _, value in leaves(effect.data))
        told = {str(value) for _, value in leaves(answer) if value != "" and not isinstance(value, bool)}
        self._given |= told.union(re.findall(r'value=\\?"([^"\\]+)', text)) - self._sent
        for moment in filter(None, [effect.request.responded, effect.request.ended]):
            bisect.insort(self._moments, moment)
        return answer

    def has_just_answered(self, moment: float) -> bool:
        at = bisect.bisect(self._moments, moment)
        return at > 0 and moment - self._moments[at - 1] <= _ANSWER_SECONDS

    def gave(self, value: Json) -> bool:
        """An answer that echoes what was sent gives nothing."""
        return str(value) in self._given or str(value) in self.ids

    def names(self, path: str) -> bool:
        return path in self._paths or not self.ids.isdisjoint(path.split("/"))


def _undrafted(save: Effect, first: Effect, trail: _Trail, *, has_moved: bool) -> Effect:
    assert save.request and save.contents and first.request
    blanks = {
        key: first.data[key]
        for key in _keys(save) & _keys(first)
        if first.data[key] in _BLANK and _ID.fullmatch(key) and trail.gave(save.data[key])
    }
    if blanks:
        save = msgspec.structs.replace(save, contents=save.contents.with_value(save.data | blanks))
    if not (has_moved or blanks):
        return save
    request = save.request
    assert request
    # The draft took the answer that says that the thing is new.
    if first.request.status == _CREATED and request.status in (200, 204):
        request = dataclasses.replace(request, status=_CREATED)
    where = first if has_moved else save
    return msgspec.structs.replace(
        save,
        target=where.target,
        url=where.url,
        method=where.method,
        operation=where.operation,
        request=request,
    )


def _is_at_or_under(draft: Effect, save: Effect) -> bool:
    """`/posts/6/autosaves` belongs to `/posts/6`, but `/posts/6` is not a draft of `/posts`."""
    below = _path(draft).removeprefix(_path(save).rstrip("/") + "/")
    is_a_verb = draft.method == "POST" and re.fullmatch(r"[A-Za-z_-]+/?", below) is not None
    return _path(draft) == _path(save) or is_a_verb


def _are_two_things(draft: Effect, save: Effect, trail: _Trail) -> bool:
    """Each made something new, or they name different things by number."""
    are_new = all(each.request and each.request.status == _CREATED for each in (draft, save))
    if are_new and _path(draft) == _path(save) and draft.method == "POST":
        return True
    theirs = _ids_in(save)
    return any(
        theirs.get(key, value) != value and not trail.gave(theirs[key]) and not trail.gave(value)
        for key, value in _ids_in(draft).items()
    )


def _ids_in(effect: Effect) -> dict[str, str]:
    body = effect.data if "jsonrpc" not in effect.data else {}  # whose `id` counts the requests
    fields = urlencoded_fields(effect.target.partition("?")[2]) | body
    return {
        key: str(value)
        for key, value in fields.items()
        if _ID.fullmatch(key) and value not in _BLANK and re.fullmatch(r"\d{1,9}", str(value))
    }


def _with_fields(effects: Iterable[Effect]) -> list[Effect]:
    return [each for each in effects if each.writes and _keys(each)]


def _text(body: bytes | None) -> str:
    return (body or b"").decode(errors="replace").replace("\\/", "/")


def _path(effect: Effect) -> str:
    return effect.target.partition("?")[0]


def _keys(effect: Effect) -> set[str]:
    return set(data) if isinstance(data := effect.data, dict) else set()


def _share_fields(draft: Effect, save: Effect) -> bool:
    shared = len(_keys(draft) & _keys(save))
    return shared > 0 and shared * 3 >= len(_keys(draft)) * 2 and shared * 3 >= len(_keys(save))
