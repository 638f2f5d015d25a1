"""Requests and other effects in one vocabulary, Effectprint's."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from replay.cassette.records import EffectKind, EffectSeen, Json, Record, Stack
from replay.trial.requests import Request, header
from replay.urls import origin_of, path_and_query

READ_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})
_SCRIPT_SOURCES = {"Fetch": "fetch", "XHR": "xhr", "Ping": "beacon"}

Signature = tuple[str, str, frozenset[object]]


@dataclass(slots=True, eq=False)
class Effect:
    id: str  # its evidence id: `request:N` or `effect:N`
    at: float
    tab: str
    kind: EffectKind
    operation: str
    target: str
    mutating: bool
    blocked: bool = False
    method: str | None = None
    url: str | None = None
    cross_origin: bool | None = None
    source: str | None = None
    value: Json = None
    counts: dict[str, int] = field(default_factory=dict)
    request: Request | None = None
    stack: Stack | None = None
    # Filled in by attribution.
    graphql: frozenset[object] = frozenset()  # tells apart the operations that timers send to one address
    calls: tuple[int, ...] = ()
    basis: Literal["stack", "timing"] | None = None
    certain: bool = True  # False if another call, or no call at all, is as likely a cause
    by_hook: bool = False  # it came while a suite's hooks ran, and is not the agent's

    @property
    def on_timer(self) -> bool:
        return self.stack is not None and self.stack.timer

    @property
    def evaluated(self) -> bool:
        """Whether a client's own script caused it."""
        return self.stack is not None and self.stack.evaluated

    @property
    def signature(self) -> Signature:
        """The same for each repetition of it."""
        return self.operation, self.target.partition("?")[0], self.graphql


def read_effects(requests: Iterable[Request], records: Iterable[Record]) -> list[Effect]:
    effects = [effect for request in filter(_is_effect, requests) for effect in _request_effects(request)]
    effects += [_seen_effect(record) for record in records if isinstance(record, EffectSeen)]
    return sorted(effects, key=lambda effect: effect.at)


def _is_effect(request: Request) -> bool:
    """Preflights and tab icons are the browser's doing, and a blob never leaves it."""
    is_icon = request.sent.type == "Other" and header(request.headers, "accept").startswith("image/")
    return not (is_icon or request.sent.type == "Preflight" or request.url.startswith("blob:"))


def _seen_effect(seen: EffectSeen) -> Effect:
    return Effect(
        seen.id, seen.at, seen.tab, seen.kind, seen.operation, seen.target,
        mutating=seen.kind != "dom" and seen.method not in READ_METHODS,
        blocked=seen.blocked,
        method=seen.method,
        url=seen.target if seen.method else None,
        value=seen.value,
        counts=seen.counts,
        stack=seen.stack,
    )  # fmt: skip


def _request_effects(request: Request) -> Iterator[Effect]:
    sent = request.sent
    cross_origin = (
        origin_of(sent.url.replace("ws", "http", 1) if sent.type == "WebSocket" else sent.url) != sent.origin
    )
    by_script = sent.type in _SCRIPT_SOURCES
    target = path_and_query(sent.url) if by_script or not cross_origin else sent.url

    def effect(kind: EffectKind, operation: str, target: str, mutating: bool, at: float = sent.at) -> Effect:
        return Effect(
            sent.id, at, sent.tab, kind, operation, target, mutating,
            blocked=request.blocked,
            method=None if kind == "cookie" else sent.method,
            url=sent.url,
            cross_origin=cross_origin,
            source=_SCRIPT_SOURCES.get(sent.type, sent.type.lower()),
            request=request,
            stack=sent.stack,
        )  # fmt: skip

    if sent.type == "WebSocket":
        yield effect("network", "websocket.connect", sent.url, True)
    elif sent.type == "Document":
        yield effect("navigation", "page.navigate", target, True)
        if sent.method not in READ_METHODS:
            yield effect("network", sent.method, target, True)
    else:
        yield effect("network", sent.method, target, sent.method not in READ_METHODS)
    if any(name.lower() == "set-cookie" for name, _ in request.response_headers):
        yield effect("cookie", "response.set-cookie", sent.url, True)
