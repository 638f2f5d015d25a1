"""WebSockets and event sources: requests that carry messages. Chrome shows nothing of other channels."""

import base64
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
        self.events: Handlers = {
            "Network.webSocketCreated": self._created,
            "Network.webSocketWillSendHandshakeRequest": self._handshake_sent,
            "Network.webSocketHandshakeResponseReceived": self._handshake_answered,
            "Network.webSocketFrameSent": partial(self._frame, sent=True),
            "Network.webSocketFrameReceived": partial(self._frame, sent=False),
            "Network.webSocketFrameError": lambda _, params: network.close_with(
                params["requestId"], params["errorMessage"]
            ),
            "Network.webSocketClosed": lambda _, params: network.close_with(params["requestId"], None),
            "Network.eventSourceMessageReceived": self._event,
            "Network.webTransportCreated": partial(self._unseen, "WebTransport"),
        }
        self.reports: Handlers = {"peer": partial(self._unseen, "WebRTC")}

    def _unseen(self, channel: str, target: Target, _: Params) -> None:
        reason = f"a page opened a {channel} connection, whose messages are not recorded"
        self._writer.write(
            Gap(at=self._writer.now(), subjects=["network"], reason=reason, tab=target.tab or None)
        )

    def _number(self, params: Params) -> int | None:
        exchange = self._network.open.get(params["requestId"])
        return exchange.hops[-1] if exchange and exchange.hops else None

    def _created(self, target: Target, params: Params) -> None:
        request = {"url": params["url"], "method": "WEBSOCKET"}
        self._network.sent(target, {**params, "type": "WebSocket", "request": request})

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
        if problem := too_large(len(data)):
            self._writer.missed(["bodies"], f"a message of request:{number} {problem}", request=number)
        body = None if problem else self._writer.store(data, mime, outgoing=sent)
        self._writer.write(SocketMessage(request=number, sent=sent, body=body))
