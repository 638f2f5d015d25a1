"""WebSockets and event sources: requests that carry messages. Chrome shows nothing of other channels."""

import base64
from functools import partial
from typing import NamedTuple

from cdprecorder.capture.bodies import too_large
from cdprecorder.capture.exchange import header_list, response_record
from cdprecorder.capture.network import NetworkTracker
from cdprecorder.capture.sink import Sink
from cdprecorder.capture.target import Handlers, Target
from cdprecorder.plumbing.cdp import Params
from replay.cassette.records import Gap, RequestDetailed, SocketMessage

_TEXT_OPCODE = 1


class _Told(NamedTuple):
    at: float
    socket: int
    text: str


class SocketTracker:
    def __init__(self, writer: Sink, network: NetworkTracker) -> None:
        self._writer, self._network = writer, network
        self._numbers: dict[str, int] = {}  # of open sockets, which may speak after the recording's wrap-up
        self._at_address: dict[tuple[Target, str], int] = {}
        self._last_told: dict[Target, _Told] = {}  # by the page, and not yet by Chrome
        self.events: Handlers = {
            "Network.webSocketCreated": self._created,
            "Network.webSocketWillSendHandshakeRequest": self._handshake_sent,
            "Network.webSocketHandshakeResponseReceived": self._handshake_answered,
            "Network.webSocketFrameSent": partial(self._frame, sent=True),
            "Network.webSocketFrameReceived": partial(self._frame, sent=False),
            "Network.webSocketFrameError": lambda target, params: self._closed(
                target, params, params["errorMessage"]
            ),
            "Network.webSocketClosed": self._closed,
            "Network.eventSourceMessageReceived": self._event,
            "Network.webTransportCreated": partial(self._unseen, "WebTransport"),
            "Page.frameNavigated": self._left,
        }
        self.reports: Handlers = {"peer": partial(self._unseen, "WebRTC")}

    def page_sent(self, target: Target, report: Params) -> None:
        self._last_told.pop(target, None)
        if "text" in report and (socket := self._at_address.get((target, report["target"]))):
            self._last_told[target] = _Told(self._writer.now(), socket, str(report["text"]))

    def wrap_up(self, target: Target) -> None:
        """Keep the page's own word for a last message that Chrome will no longer tell of."""
        if told := self._last_told.pop(target, None):
            self._keep(told.socket, told.text.encode(), "text/plain", sent=True, at=told.at)

    def _left(self, target: Target, params: Params) -> None:
        if params["frame"]["id"] == target.id:
            self.wrap_up(target)

    def _unseen(self, channel: str, target: Target, _: Params) -> None:
        reason = f"a page opened a {channel} connection, whose messages are not recorded"
        self._writer.write(
            Gap(at=self._writer.now(), subjects=["network"], reason=reason, tab=target.tab or None)
        )

    def _number(self, params: Params) -> int | None:
        exchange = self._network.open.get(params["requestId"])
        return exchange.hops[-1] if exchange and exchange.hops else self._numbers.get(params["requestId"])

    def _created(self, target: Target, params: Params) -> None:
        request = {"url": params["url"], "method": "WEBSOCKET"}
        self._network.sent(target, {**params, "type": "WebSocket", "request": request})
        if number := self._number(params):
            self._numbers[params["requestId"]] = self._at_address[target, params["url"]] = number

    def _closed(self, target: Target, params: Params, error: str | None = None) -> None:
        number = self._numbers.pop(params["requestId"], None)
        if (told := self._last_told.get(target)) and told.socket == number:
            del self._last_told[target]
        self._network.close_with(params["requestId"], error)

    def _handshake_sent(self, _: Target, params: Params) -> None:
        if number := self._number(params):
            self._writer.write(
                RequestDetailed(request=number, headers=header_list(params["request"]["headers"]))
            )

    def _handshake_answered(self, _: Target, params: Params) -> None:
        if number := self._number(params):
            self._writer.write(response_record(number, params["response"]))

    def _frame(self, target: Target, params: Params, *, sent: bool) -> None:
        if sent:
            self._last_told.pop(target, None)
        payload = params["response"]["payloadData"]
        if params["response"]["opcode"] == _TEXT_OPCODE:
            self._write(target, params, payload.encode(errors="replace"), "text/plain", sent)
        else:
            self._write(target, params, base64.b64decode(payload), "application/octet-stream", sent)

    def _event(self, target: Target, params: Params) -> None:
        lines = [f"event: {params['eventName']}", *(f"data: {line}" for line in params["data"].split("\n"))]
        self._write(
            target, params, ("\n".join(lines) + "\n\n").encode(errors="replace"), "text/event-stream", False
        )

    def _write(self, target: Target, params: Params, data: bytes, mime: str, sent: bool) -> None:
        if not (number := self._number(params)):
            # It was open before we came, and Chrome does not repeat its address.
            self._created(target, {"requestId": params["requestId"], "url": "ws://unknown/"})
            number = self._number(params) or 0
        self._keep(number, data, mime, sent=sent)

    def _keep(self, number: int, data: bytes, mime: str, *, sent: bool, at: float = 0) -> None:
        if problem := too_large(len(data)):
            self._writer.missed(["bodies"], f"a message of request:{number} {problem}", request=number)
        body = None if problem else self._writer.store(data, mime, outgoing=sent)
        self._writer.write(SocketMessage(at=at, request=number, sent=sent, body=body))
