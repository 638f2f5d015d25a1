"""Requests and other effects in one vocabulary, Effectprint's. Each is read once, for all who look at it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from operator import attrgetter

import msgspec

from replay.cassette.records import EffectKind, EffectSeen, Json, SocketMessage, Stack
from replay.text.json_text import parsed
from replay.text.urls import origin_of, path_and_query
from replay.trial.cause import UNEXPLAINED, Cause
from replay.trial.request_contents import RequestContents
from replay.trial.requests import READ_METHODS, Request, header, header_names
from replay.trial.values import in_message

_SCRIPT_SOURCES = {"Fetch": "fetch", "XHR": "xhr", "Ping": "beacon"}
# Chrome adds these, and tells of them only for some requests.
_BY_CHROME = ("referer", "origin", "accept")
_CSRF_PARAMETER = re.compile(
    r"[?&][\w.%-]*(?:[cx]srf|nonce|authenticity|sesskey)[\w.%-]*=[^&]", re.IGNORECASE
)
_BOUNDARY = re.compile(r"boundary=(.+)")
_TIME = attrgetter("at")

Signature = tuple[str, str]
ReadBody = Callable[[int | None], bytes | None]


class Effect(msgspec.Struct, frozen=True, eq=False, dict=True):
    id: str  # its evidence id: `request:N` or `effect:N`
    at: float
    tab: str
    kind: EffectKind
    operation: str
    target: str
    read_body: ReadBody
    blocked: bool = False
    method: str | None = None
    url: str | None = None
    cross_origin: bool | None = None
    source: str | None = None
    value: Json = None
    counts: dict[str, int] = {}
    request: Request | None = None
    contents: RequestContents | None = None  # of a request
    message: SocketMessage | None = None  # of `websocket.send`
    stack: Stack | None = None
    cause: Cause = UNEXPLAINED

    __hash__ = object.__hash__

    @property
    def writes(self) -> bool | None:
        """None if that depends on a body which cannot be read."""
        if self.kind == "navigation":
            # Going from page to page is how an agent looks around. A POST that does so is an effect of its own.
            return bool(self.calls)
        if self.kind == "network" and self.request and _is_guarded(self.request):
            return True
        by_method = self.kind != "dom" and self.method not in READ_METHODS
        if self.contents is None or self.method not in ("GET", "POST"):
            return by_method
        if self.contents.operations is None:
            return None if by_method else False
        types = {operation.type for operation in self.contents.operations}
        return "mutation" in types or (by_method and types != {"query"})

    @property
    def mutating(self) -> bool:
        """As Effectprint has it, where every navigation counts."""
        return self.kind == "navigation" or self.writes is not False

    @property
    def calls(self) -> tuple[int, ...]:
        return tuple(int(step[5:]) for step in self.cause.steps if step.startswith("call:"))

    @property
    def basis(self) -> str | None:
        if not self.cause.steps:
            return None
        return "stack" if self.cause.rule == "stack" else "timing"

    @property
    def certain(self) -> bool:
        return self.cause.sure or self.cause.by == "page"

    @property
    def on_timer(self) -> bool:
        return self.stack is not None and self.stack.timer

    @property
    def signature(self) -> Signature:
        """The same for each repetition of it."""
        return self.operation, (self.url or self.target).partition("?")[0]

    @property
    def payload(self) -> str | None:
        """Its body, message or value. None if that is not in the cassette."""
        if self.operation == "websocket.send":
            return self._message_text
        if self.request and self.request.body:
            return self._text_of(self.request.body)
        if self.contents:
            return self.contents.text
        return "" if self.value is None else str(self.value)

    def _text_of(self, body: int | None) -> str | None:
        data = self.read_body(body)
        return None if data is None else data.decode(errors="surrogateescape")

    @cached_property
    def _message_text(self) -> str | None:
        return self._text_of(self.message.body if self.message else None)

    @cached_property
    def _message_data(self) -> Json:
        return in_message(self.payload or "")

    @property
    def data(self) -> Json:
        """Its payload as a form's fields, else as JSON, else as text. Ask `payload` whether it is known."""
        if self.contents:
            return self.contents.value
        return self._message_data if self.message else self.value

    @property
    def answer(self) -> Json:
        """The body of its response, as JSON, else as text. None if that is not in the cassette."""
        data = self.read_body(self.request.response_body) if self.request else None
        return None if data is None else parsed(data.decode(errors="replace"))

    @property
    def carried(self) -> str:
        """What it took along, as far as that is known."""
        query = (self.url or "").partition("?")[2]
        return "\n".join(filter(None, [query, self.payload]))

    @property
    def said(self) -> str | None:
        """All that tells it from another with its signature. None unless that is known."""
        if (payload := self.payload) is None or (self.contents and not all(self.contents.files)):
            return None
        # A store's own value is not recorded, so one write to it cannot be told from another.
        if self.kind == "storage" and self.value is None and "Storage." not in self.operation:
            return None
        headers = self.request.sent.headers if self.request else []
        own = sorted(f"{name.lower()}: {value}" for name, value in headers if name.lower() not in _BY_CHROME)
        text = "\n".join([self.url or "", *own, payload])
        boundary = _BOUNDARY.search(header(headers, "content-type"))
        return text.replace(boundary[1], "") if boundary else text


def read_effects(
    requests: Sequence[Request],
    seen: Sequence[EffectSeen],
    contents_of: Callable[[Request], RequestContents],
    read_body: ReadBody,
) -> list[Effect]:
    """In order of time, and as yet unexplained."""
    effects = [
        effect
        for request in filter(_is_effect, requests)
        for effect in _of_request(request, contents_of, read_body)
    ]
    messages, unseen = _sent_messages(requests, seen)
    effects += [_of_record(each, read_body, messages.get(each.number)) for each in seen]
    effects += [
        Effect(
            request.id, message.at, request.sent.tab, "network", "websocket.send", request.url, read_body,
            method="WEBSOCKET", url=request.url, message=message,
        )
        for request, message in unseen
    ]  # fmt: skip
    return sorted(effects, key=_TIME)


def with_dom_changes(
    others: Sequence[Effect], seen: Iterable[EffectSeen], read_body: ReadBody
) -> list[Effect]:
    """In order of time. A change comes after any other effect of its moment."""
    return sorted([*others, *(_of_record(each, read_body) for each in seen if each.kind == "dom")], key=_TIME)


def _of_record(seen: EffectSeen, read_body: ReadBody, message: SocketMessage | None = None) -> Effect:
    return Effect(
        seen.id, seen.at, seen.tab, seen.kind, seen.operation, seen.target, read_body,
        blocked=seen.blocked,
        method=seen.method,
        url=seen.target if seen.method else None,
        value=seen.value,
        counts=seen.counts,
        message=message,
        stack=seen.stack,
    )  # fmt: skip


def _sent_messages(
    requests: Iterable[Request], seen: Iterable[EffectSeen]
) -> tuple[dict[int, SocketMessage], list[tuple[Request, SocketMessage]]]:
    """The message of each `websocket.send`, by its number, and the messages that no hook saw.

    The page tells who sent one, and Chrome tells just afterwards what it held.
    """
    sends: defaultdict[tuple[str, str], list[EffectSeen]] = defaultdict(list)
    frames: defaultdict[tuple[str, str], list[tuple[Request, SocketMessage]]] = defaultdict(list)
    for each in seen:
        if each.operation == "websocket.send":
            sends[each.tab, each.target].append(each)
    for request in requests:
        for message in request.messages:
            if message.sent:
                frames[request.sent.tab, request.url].append((request, message))
    paired: dict[int, SocketMessage] = {}
    unseen = []
    for socket, sent in frames.items():
        sent.sort(key=lambda frame: frame[1].at)
        waiting, spare = sends[socket][::-1], len(sends[socket]) - len(sent)
        for request, message in sent:
            while spare > 0 and waiting[1:] and waiting[-2].at <= message.at:  # a send that failed
                waiting.pop()
                spare -= 1
            if waiting and (spare >= 0 or waiting[-1].at <= message.at):
                paired[waiting.pop().number] = message
            else:
                unseen.append((request, message))
                spare += 1
    return paired, unseen


def _is_guarded(request: Request) -> bool:
    """A site asks for a CSRF token where a link changes something."""
    sent = request.sent
    return (
        sent.method == "GET"
        and sent.type in ("Document", *_SCRIPT_SOURCES)
        and _CSRF_PARAMETER.search(sent.url) is not None
        and origin_of(sent.url) == sent.origin
    )


def _is_effect(request: Request) -> bool:
    """Preflights and tab icons are the browser's doing, and a blob never leaves it."""
    is_icon = request.sent.type == "Other" and header(request.headers, "accept").startswith("image/")
    return not (is_icon or request.sent.type == "Preflight" or request.url.startswith("blob:"))


def _of_request(
    request: Request, contents_of: Callable[[Request], RequestContents], read_body: ReadBody
) -> Iterator[Effect]:
    sent = request.sent
    cross_origin = (
        origin_of(sent.url.replace("ws", "http", 1) if sent.type == "WebSocket" else sent.url) != sent.origin
    )
    by_script = sent.type in _SCRIPT_SOURCES
    target = path_and_query(sent.url) if by_script or not cross_origin else sent.url

    def effect(kind: EffectKind, operation: str, target: str) -> Effect:
        return Effect(
            sent.id, sent.at, sent.tab, kind, operation, target, read_body,
            blocked=request.blocked,
            method=None if kind == "cookie" else sent.method,
            url=sent.url,
            cross_origin=cross_origin,
            source=_SCRIPT_SOURCES.get(sent.type, sent.type.lower()),
            request=request,
            contents=contents_of(request) if kind == "network" else None,
            stack=sent.stack,
        )  # fmt: skip

    if sent.type == "WebSocket":
        yield effect("network", "websocket.connect", sent.url)
    elif sent.type == "Document":
        yield effect("navigation", "page.navigate", target)
        if sent.method not in READ_METHODS or _is_guarded(request):
            yield effect("network", sent.method, target)
    else:
        yield effect("network", sent.method, target)
    if "set-cookie" in header_names(request.response_headers):
        yield effect("cookie", "response.set-cookie", sent.url)
