"""The bodies of requests and responses: each is stored, or leaves a gap."""

import base64
from functools import partial

from cdprecorder.capture.bodies import BodyFetcher, too_large
from cdprecorder.capture.exchange import Exchange, header_list
from cdprecorder.capture.sink import Sink
from cdprecorder.capture.target import Target
from cdprecorder.cdp import Params
from replay.cassette.records import RequestDetailed, RequestEnded
from replay.trial.readable import lacks_a_file
from replay.trial.requests import header


class RequestBodies:
    def __init__(self, writer: Sink, fetcher: BodyFetcher) -> None:
        self._writer, self._fetcher = writer, fetcher
        self._last_form: Params = {}

    def saw_leaving(self, paused: Params) -> None:
        """Chrome forgets the body of an upload as soon as it is redirected."""
        if paused["resourceType"] == "Document" and "postDataEntries" in paused["request"]:
            self._last_form = paused["request"]

    def keep_sent(self, target: Target, key: str, number: int, request: Params) -> None:
        mime = _mime_of(request)

        def keep(data: bytes | None) -> None:
            # A form's content type holds its boundary, which no other request has.
            if data is None and "boundary=" in mime and mime == _mime_of(self._last_form):
                data = _joined(self._last_form["postDataEntries"])
            if body := self._store(target, number, "request", data, mime):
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

    def follow(self, exchange: Exchange, key: str) -> None:
        """Chrome keeps nothing of a stream that never ends, unless it is asked to pass it on."""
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

        def keep(data: bytes | None) -> None:
            # Chrome can answer with nothing, and no error, for a body that it has dropped.
            data = None if data == b"" and exchange.size else data
            ended.body = self._store(target, ended.request, "response", data, exchange.mime or "")
            self._writer.write(ended)

        if exchange.mime is None or exchange.type in ("WebSocket", "EventSource"):
            self._writer.write(ended)
        elif problem := too_large(exchange.size):
            self._missed(target, ended.request, "response", problem)
            self._writer.write(ended)
        elif exchange.bodiless or streamed is not None:
            keep(bytes(streamed or b""))
        else:
            self._fetcher.fetch(target, "Network.getResponseBody", {"requestId": key}, exchange.size, keep)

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


def _mime_of(request: Params) -> str:
    return header(header_list(request.get("headers")), "content-type")


def _joined(entries: list[Params]) -> bytes:
    """Without the contents of files, which Chrome does not give."""
    return b"".join(base64.b64decode(entry.get("bytes", "")) for entry in entries)


def _so_far(exchange: Exchange, reply: Params | None) -> None:
    if reply is not None:
        exchange.streamed = bytearray(base64.b64decode(reply["bufferedData"]))
