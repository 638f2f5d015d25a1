"""The bodies of requests and responses: each is stored, or leaves a gap."""

import base64
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from typing import TypeVar

from cdprecorder.capture.bodies import BodyFetcher, as_bytes, too_large
from cdprecorder.capture.exchange import Exchange, header_list
from cdprecorder.capture.original_bytes import original_bytes
from cdprecorder.capture.sink import Sink
from cdprecorder.capture.target import Target
from cdprecorder.plumbing.cdp import Params
from replay.cassette.records import RequestDetailed, RequestEnded
from replay.trial.readable import lacks_a_file
from replay.trial.requests import header

_FORMS_REMEMBERED = 4
_BODIES_REMEMBERED = 2000
_Key = TypeVar("_Key")
_Value = TypeVar("_Value")
_Response = tuple[str, str, float | None, int]


class RequestBodies:
    def __init__(self, writer: Sink, fetcher: BodyFetcher) -> None:
        self._writer, self._fetcher = writer, fetcher
        # Both by content type, which holds a boundary that no other form has.
        self._forms_seen: dict[str, list[Params]] = {}
        self._forms_awaited: dict[str, Callable[[], None]] = {}
        self._forms_open: dict[int, str] = {}
        self._latest: dict[tuple[str, int], int | None] = {}  # the body of an address, by its size
        self._confirmable: dict[tuple[str, str], int | None] = {}  # the body that a 304 stands for
        self._cached: dict[_Response, int] = {}  # the body that a cache would give again
        self._served: dict[str, bytes] = {}

    def served(self, key: str, body: bytes) -> None:
        """We answered this request ourselves. Chrome would not give the body back once its page is left."""
        _remember(self._served, key, body, _BODIES_REMEMBERED)

    def saw_leaving(self, paused: Params) -> None:
        """Only here does Chrome give a form's files, and the body of an upload that is redirected at once."""
        request = paused["request"]
        if "postDataEntries" in request and "boundary=" in (mime := _mime_of(request)):
            _remember(self._forms_seen, mime, request["postDataEntries"], _FORMS_REMEMBERED)
            self._stop_awaiting(mime)

    def _stop_awaiting(self, mime: str) -> None:
        if keep := self._forms_awaited.pop(mime, None):
            keep()

    def keep_sent(self, target: Target, key: str, number: int, request: Params) -> None:
        mime = _mime_of(request)
        if "boundary=" in mime:
            self._stop_awaiting(mime)  # the hop before a redirect
            self._forms_open[number] = mime

        def keep(content: bytes | str | None, *, may_wait: bool = True) -> None:
            data = None if content is None else as_bytes(content)
            if data is None and mime in self._forms_seen:
                data = _joined(self._forms_seen[mime])
            if data is None and may_wait and number in self._forms_open and mime not in self._forms_awaited:
                self._forms_awaited[mime] = partial(keep, None, may_wait=False)
            elif body := self._store(target, number, "request", data, mime):
                self._writer.write(RequestDetailed(request=number, body=body))
                if data and "boundary=" in mime and lacks_a_file(data, mime):
                    self._missed(
                        target, number, "request", "lacks a file's content, which Chrome does not give"
                    )

        entries = request.get("postDataEntries")
        if entries and all("bytes" in entry for entry in entries):
            keep(_joined(entries))
        else:
            self._fetcher.fetch(target, "Network.getRequestPostData", {"requestId": key}, 0, keep)

    def follow(self, exchange: Exchange, key: str, response: Params) -> None:
        exchange.charset = response.get("charset", "")
        exchange.received_at = response.get("responseTime")
        exchange.from_disk = response.get("fromDiskCache", False)
        exchange.from_worker = response.get("fromServiceWorker", False)
        if exchange.from_worker and header(header_list(response.get("headers")), "content-length") == "0":
            exchange.bodiless = True
        # Chrome keeps nothing of a stream that never ends, unless it is asked to pass it on.
        if exchange.mime in ("text/event-stream", "application/x-ndjson") and not exchange.bodiless:
            exchange.target.post(
                "Network.streamResourceContent", {"requestId": key}, partial(_so_far, exchange)
            )

    def received(self, exchange: Exchange, params: Params) -> None:
        exchange.size += params["dataLength"]
        if exchange.streamed is not None and not too_large(exchange.size):
            exchange.streamed += base64.b64decode(params.get("data", ""))

    def keep_received(self, exchange: Exchange, key: str, ended: RequestEnded) -> None:
        """Writes `ended`, once it has its body."""
        target, streamed, exchange.streamed = exchange.target, exchange.streamed, None
        for number in exchange.hops:
            self._stop_awaiting(self._forms_open.pop(number, ""))

        def keep(content: bytes | str | None) -> None:
            ended.body = self._response_body(target, exchange, ended, content)
            self._writer.write(ended)

        served = self._served.pop(key, None)
        if exchange.mime is None or exchange.type == "WebSocket":
            self._writer.write(ended)
        elif problem := too_large(exchange.size):
            self._missed(target, ended.request, "response", problem)
            self._writer.write(ended)
        elif exchange.bodiless or streamed is not None:
            keep(bytes(streamed or b""))
        elif served is not None:
            keep(served)
        elif confirmed := self._confirmed(exchange) or self._from_a_cache(exchange, ended):
            ended.body = confirmed
            self._writer.write(ended)
        else:
            if _may_replace_the_cached(exchange) and not exchange.from_memory:
                self._confirmable.pop(_address(exchange), None)  # a 304 may come before the new body does
            self._fetcher.fetch(target, "Network.getResponseBody", {"requestId": key}, exchange.size, keep)

    def _response_body(
        self, target: Target, exchange: Exchange, ended: RequestEnded, content: bytes | str | None
    ) -> int | None:
        mime, place = exchange.mime or "", (exchange.url, exchange.size)
        data = _exact(content, exchange, ended) if isinstance(content, str) else content
        # Chrome can answer with nothing, and no error, for a body that it has dropped. Of a worker's
        # response that the page took as a Blob, it does not even give the size.
        if data == b"" and (exchange.size or (exchange.from_worker and not exchange.bodiless)):
            data = None
        if data is None and exchange.from_memory and (earlier := self._latest.get(place)):
            return earlier
        if data is None and (earlier := self._confirmed(exchange)):
            return earlier
        if data is None and content:
            self._missed(target, ended.request, "response", "is Chrome's decoding of it, and not its bytes")
            return self._store(target, ended.request, "response", as_bytes(content), mime)
        body = self._store(target, ended.request, "response", data, mime)
        if exchange.method == "GET":
            _remember(self._latest, place, body, _BODIES_REMEMBERED)
        if _may_replace_the_cached(exchange):
            is_whole = _is_whole(exchange, ended)
            _remember(self._confirmable, _address(exchange), body if is_whole else None, _BODIES_REMEMBERED)
            if body and is_whole and exchange.received_at and not exchange.from_worker:
                _remember(self._cached, _response(exchange), body, _BODIES_REMEMBERED)
        return body

    def _from_a_cache(self, exchange: Exchange, ended: RequestEnded) -> int | None:
        """Each page of a site takes the same large scripts from the cache, and one copy is enough to ask for."""
        is_cached = (exchange.from_memory or exchange.from_disk) and not exchange.from_worker
        return self._cached.get(_response(exchange)) if is_cached and _is_whole(exchange, ended) else None

    def _confirmed(self, exchange: Exchange) -> int | None:
        """The body that a 304 stands for. A script may set the condition itself, and then the page gets none."""
        if exchange.status == HTTPStatus.NOT_MODIFIED and exchange.type not in ("Fetch", "XHR"):
            return self._confirmable.get(_address(exchange))
        return None

    def _store(self, target: Target, number: int, side: str, data: bytes | None, mime: str) -> int | None:
        if data is not None and not too_large(len(data)):
            return self._writer.store(data, mime, outgoing=side == "request")
        self._missed(
            target, number, side, too_large(len(data or b"")) or "could not be read from the browser"
        )
        return None

    def _missed(self, target: Target, number: int, side: str, problem: str) -> None:
        reason = f"the {side} body of request:{number} {problem}"
        self._writer.missed(["bodies"], reason, target.tab, number, in_response=side == "response")


def _address(exchange: Exchange) -> tuple[str, str]:
    """Each browser context has a cache of its own."""
    return exchange.target.context, exchange.url


def _response(exchange: Exchange) -> _Response:
    return *_address(exchange), exchange.received_at, exchange.size


def _is_whole(exchange: Exchange, ended: RequestEnded) -> bool:
    return exchange.status == HTTPStatus.OK and not (ended.error or ended.unfinished)


def _may_replace_the_cached(exchange: Exchange) -> bool:
    return exchange.method == "GET" and exchange.status != HTTPStatus.NOT_MODIFIED


def _exact(text: str, exchange: Exchange, ended: RequestEnded) -> bytes | None:
    data, size = as_bytes(text), exchange.size
    from_the_network = not (exchange.from_memory or exchange.from_worker)
    # Chrome counts only what the page has read, and decodes only a body that has finished.
    if from_the_network and (size in (0, len(data)) or ended.unfinished or ended.error):
        return data
    return original_bytes(text, size, exchange.mime or "", exchange.charset)


def _remember(kept: dict[_Key, _Value], key: _Key, value: _Value, most: int) -> None:
    kept.pop(key, None)
    kept[key] = value
    if len(kept) > most:
        del kept[next(iter(kept))]


def _mime_of(request: Params) -> str:
    return header(header_list(request.get("headers")), "content-type")


def _joined(entries: list[Params]) -> bytes:
    """Without the contents of files, which Chrome does not give."""
    return b"".join(base64.b64decode(entry.get("bytes", "")) for entry in entries)


def _so_far(exchange: Exchange, reply: Params | None) -> None:
    if reply is not None:
        exchange.streamed = bytearray(base64.b64decode(reply["bufferedData"]))
