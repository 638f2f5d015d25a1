"""WebSockets and event sources: requests that carry messages. Chrome shows nothing of other channels."""

import base64
from collections import Counter
from functools import partial

from cdprecorder.capture.bodies import too_large
from cdprecorder.capture.exchange import header_list, response_record
from cdprecorder.capture.network import NetworkTracker
from cdprecorder.capture.sink import Sink
from cdprecorder.capture.target import Handlers, Target
from cdprecorder.plumbing.cdp import Params
from replay.cassette.records import Gap, RequestDetailed, SocketMessage

_TEXT_OPCODE = 1


class SocketTracker:
    def __init__(self, writer: Sink, network: NetworkTracker) -> None:
        self._writer, self._network = writer, network
        self._numbers: dict[str, int] = {}  # of open sockets, which may speak after the recording's wrap-up
        self._at_address: dict[tuple[Target, str], int] = {}
        self._owed: Counter[Target] = Counter()  # texts that the page has told of, and Chrome has not
        self._last_told: dict[Target, Params] = {}
        self.events: Handlers = {
            "Network.webSocketCreated": self._created,
            "Network.webSocketWillSendHandshakeRequest": self._handshake_sent,
            "Network.webSocketHandshakeResponseReceived": self._handshake_answered,
            "Network.webSocketFrameSent": partial(self._frame, sent=True),
            "Network.webSocketFrameReceived": partial(self._frame, sent=False),
            "Network.webSocketFrameError": lambda _, params: network.close_with(
                params["requestId"], params["errorMessage"]
            ),
            "Network.webSocketClosed": self._closed,
            "Network.eventSourceMessageReceived": self._event,
            "Network.webTransportCreated": partial(self._unseen, "WebTransport"),
            "Page.frameNavigated": self._left,
        }
        self.reports: Handlers = {"peer": partial(self._unseen, "WebRTC")}

    def page_sent(self, target: Target, report: Params) -> None:
        self._owed[target] += 1
        self._last_told[target] = report

    def wrap_up(self, target: Target) -> None:
        """Keep the page's own word for a last message that Chrome will no longer tell of."""
        owed, told = self._owed.pop(target, 0), self._last_told.pop(target, {})
        number = self._at_address.get((target, told.get("target", "")))
        if owed > 0 and number and isinstance(text := told["text"], str):
            self._keep(number, text.encode(), "text/plain", sent=True)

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

    def _closed(self, _: Target, params: Params) -> None:
        self._numbers.pop(params["requestId"], None)
        self._network.close_with(params["requestId"], None)

    def _handshake_sent(self, _: Target, params: Params) -> None:
        if number := self._number(params):
            self._writer.write(
                RequestDetailed(request=number, headers=header_list(params["request"]["headers"]))
            )

    def _handshake_answered(self, _: Target, params: Params) -> None:
        if number := self._number(params):
            self._writer.write(response_record(number, params["response"]))

    def _frame(self, target: Target, params: Params, *, sent: bool) -> None:
        payload = params["response"]["payloadData"]
        if params["response"]["opcode"] == _TEXT_OPCODE:
            self._owed[target] -= sent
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

    def _keep(self, number: int, data: bytes, mime: str, *, sent: bool) -> None:
        if problem := too_large(len(data)):
            self._writer.missed(["bodies"], f"a message of request:{number} {problem}", request=number)
        body = None if problem else self._writer.store(data, mime, outgoing=sent)
        self._writer.write(SocketMessage(request=number, sent=sent, body=body))
