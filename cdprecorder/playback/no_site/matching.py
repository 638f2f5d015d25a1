"""Finding the recorded request that is nearest to one that the page makes."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import zip_longest
from urllib.parse import unquote_plus

from cdprecorder.playback.no_site.fresh_ids import FreshIds, looks_fresh
from cdprecorder.playback.no_site.order import Move, Order
from cdprecorder.playback.plan import given_by
from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Headers
from replay.trial.noise import Noise, fits_redacted
from replay.trial.requests import READ_METHODS, Request, header
from replay.trial.steps import time_of
from replay.trial.trial import Trial

_AWAITED = ("Fetch", "XHR", "WebSocket", "EventSource")
_TELLING = ("Document", "Script", "Fetch", "XHR")
_EPOCH = re.compile(r"\b[12]\d{9}(?:\d{3})?\b")
_CHOOSING_HEADERS = ("accept", "range")


class Matcher:
    def __init__(self, trial: Trial, order: Order, ids: FreshIds) -> None:
        self._trial, self._order, self._ids, self._noise = trial, order, ids, Noise.of(trial)
        self.moves: dict[Request, Move] = {}
        self._first_given = cache(self._seek)
        self._by_path: dict[tuple[str, str], list[Request]] = defaultdict(list)
        for request in trial.requests:
            path = _path(request.url)
            for spelling in {path, self._noise.skeleton(path)}:
                self._by_path[request.method, spelling].append(request)
            self.moves[request] = self._expect(request)
        self._redacted = [key for key in self._by_path if is_redacted(key[1])]

    def _expect(self, request: Request) -> Move:
        """A read is a repeat while its answer stays the same."""
        writes = request.method not in (*READ_METHODS, "WEBSOCKET")
        awaited = (
            request.sent.type in _AWAITED and not request.withheld and request.url.startswith(("http", "ws"))
        )
        content = self._trial.body(request.body if writes else request.response_body) if awaited else None
        said = self._noise.skeleton((content or b"").decode(errors="replace")) if writes else hash(content)
        what = request.method, self._noise.skeleton(request.url), said
        if request.sent.type == "WebSocket":
            what = request.method, request.id, 0
        move = self._order.expect(request.sent.at, what, writes=writes, awaited=awaited)
        if move.awaited and request.responded and request.sent.type != "WebSocket":
            self._order.expect_answer(move, request.responded)
        return move

    def take(self, method: str, url: str, headers: Headers, body: bytes) -> Request | None:
        """Of those that are equally near: the first not yet used, else the last again."""
        if not (found := [each for each in self._at(method, _path(url)) if self._asks_the_same(each, url)]):
            return None
        said = self._noise.skeleton(body.decode(errors="replace"))

        def distance(request: Request) -> tuple[int, int, bool]:
            unlike = sum(
                _chooses_otherwise(request.sent.headers, headers, name) for name in _CHOOSING_HEADERS
            )
            recorded = self._ids.carry(self._trial.body(request.body) or b"") if body else b""
            return (
                len(self._differences(request.url, url)),
                unlike,
                self._noise.skeleton(recorded.decode(errors="replace")) != said,
            )

        distances = list(map(distance, found)) if found[1:] else [(0, 0, False)]
        least = min(distances)
        nearest = [each for each, far in zip(found, distances, strict=True) if far == least]
        unused = (
            each for each in nearest if not (self.moves[each].made or self._order.is_stale(self.moves[each]))
        )
        request = next(unused, nearest[-1])
        # A slow replay polls more often, and must not use up the answers that belong to later steps.
        earlier = nearest[: nearest.index(request)]
        is_a_poll = method in READ_METHODS and request.sent.type in _AWAITED
        if earlier and is_a_poll and self._order.is_early(self.moves[request]):
            request = earlier[-1]
        self._ids.learn(request.url.partition("#")[0].encode(), url.encode())
        self._ids.learn(self._trial.body(request.body) or b"", body)
        self._order.made(self.moves[request])
        return request

    def _asks_the_same(self, request: Request, url: str) -> bool:
        """Only what the page makes up may differ."""
        return _names(request.url) == _names(url) and all(
            looks_fresh(old.encode(), new.encode()) and not self._was_given(old, request)
            for old, new in self._differences(request.url, url)
        )

    def _was_given(self, value: str, request: Request) -> bool:
        """To the page, before it sent `request`. A value that stands for a secret may be any."""
        return not is_redacted(value) and self._first_given(unquote_plus(value)) < request.sent.at

    def _seek(self, value: str) -> float:
        trial, data = self._trial, value.encode()
        steps = (
            time_of(step) for step in trial.steps if value in json.dumps(given_by(step), ensure_ascii=False)
        )
        responses = (
            each.responded
            for each in trial.requests
            if each.responded and each.sent.type in _TELLING and data in (trial.response_body(each) or b"")
        )
        return min(next(steps, math.inf), next(responses, math.inf))

    def _at(self, method: str, path: str) -> Iterable[Request]:
        spellings = path, self._noise.skeleton(path)
        for spelling in spellings:
            if found := self._by_path.get((method, spelling)):
                return found
        for key in self._redacted:
            if key[0] == method and any(fits_redacted(key[1], each) for each in spellings):
                return self._by_path[key]
        return ()

    def _differences(self, recorded: str, url: str) -> list[tuple[str, str]]:
        carried = self._ids.carry(_EPOCH.sub("0", recorded).encode()).decode(errors="replace")
        pairs = zip_longest(_values(carried), _values(_EPOCH.sub("0", url)), fillvalue="")
        return [(old, new) for old, new in pairs if old != new and not fits_redacted(old, new)]


def _path(url: str) -> str:
    return url.partition("#")[0].partition("?")[0]


def _fields(url: str) -> list[tuple[str, str]]:
    """A part with no `=` is a value without a name, as many a cache buster is."""
    parts = (part.partition("=") for part in url.partition("#")[0].partition("?")[2].split("&") if part)
    return sorted(
        ((name, value) if equals else ("", name) for name, equals, value in parts), key=lambda each: each[0]
    )


def _names(url: str) -> list[str]:
    return [name for name, _ in _fields(url)]


def _values(url: str) -> list[str]:
    return [*_path(url).split("/"), *(value for _, value in _fields(url))]


def _chooses_otherwise(old: Headers, new: Headers, name: str) -> bool:
    return header(old, name) not in ("", header(new, name))
