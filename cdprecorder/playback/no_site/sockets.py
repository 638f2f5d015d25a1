"""The server's side of a recorded WebSocket."""

import asyncio
import math
from contextlib import suppress

from aiohttp import WSMsgType, web

from cdprecorder.playback.no_site.fresh_ids import Counters, FreshIds, id_words, likeness
from cdprecorder.playback.no_site.order import Move, Order
from replay.cassette.records import SocketMessage
from replay.trial.noise import Noise
from replay.trial.requests import Request, header
from replay.trial.trial import Trial

_LEAST_LIKENESS = 0.5
_ANSWER_SECONDS = 0.2
_LOOK_AHEAD = 50  # messages that the page has yet to send


class RecordedSocket:
    def __init__(self, trial: Trial, request: Request, order: Order, ids: FreshIds) -> None:
        self._trial, self._request, self._order, self._ids = trial, request, order, ids
        self._counters = Counters()
        self._expected: list[tuple[bytes, Move]] = []
        self._askers: dict[bytes, Move] = {}  # by each id that it was the first to name
        noise, heard = Noise.of(trial), -math.inf
        for message in request.messages:
            if message.sent:
                data = self._data(message)
                what = request.id, noise.skeleton(data.decode(errors="replace"))
                move = order.expect(
                    message.at, what, writes=True, prompted=message.at - heard < _ANSWER_SECONDS
                )
                self._expected.append((data, move))
                for word in id_words(data):
                    self._askers.setdefault(word, move)
            else:
                heard = message.at

    async def serve(self, asked: web.BaseRequest, binary: frozenset[int]) -> web.StreamResponse:
        """`binary` has the numbers of the bodies that are not text."""
        protocol = header(self._request.response_headers, "sec-websocket-protocol")
        offered = [each.strip() for each in asked.headers.get("Sec-WebSocket-Protocol", "").split(",")]
        # A protocol that carried a token was redacted.
        chosen = [protocol if protocol in offered else offered[0]] if protocol else []
        socket = web.WebSocketResponse(protocols=chosen, compress=False, max_msg_size=0, timeout=0.1)
        await socket.prepare(asked)
        speaking = asyncio.create_task(self._speak(socket, binary))
        try:
            async for message in socket:
                if message.type in (WSMsgType.TEXT, WSMsgType.BINARY):
                    self._heard(message.data.encode() if message.type is WSMsgType.TEXT else message.data)
        finally:
            speaking.cancel()
        return socket

    def _data(self, message: SocketMessage) -> bytes:
        return self._trial.body(message.body) or b""

    def _heard(self, data: bytes) -> None:
        def nearness(expected: tuple[bytes, Move]) -> tuple[bool, float]:
            return self._ids.carry(expected[0]) == data, likeness(expected[0], data)

        self._expected = [
            each for each in self._expected if not (each[1].made or self._order.is_stale(each[1]))
        ]
        nearest = max(self._expected[:_LOOK_AHEAD], key=nearness, default=None)
        if nearest and nearness(nearest) >= (False, _LEAST_LIKENESS):
            self._ids.learn(nearest[0], data)
            self._counters.learn(nearest[0], data)
            self._order.made(nearest[1])

    async def _speak(self, socket: web.WebSocketResponse, binary: frozenset[int]) -> None:
        async def say(message: SocketMessage, after: Move | None = None) -> None:
            if after:
                await self._order.until_made(after)
            with suppress(ConnectionError):
                if message.body in binary:
                    await socket.send_bytes(self._ids.carry(self._data(message), keep_length=True))
                else:
                    data = self._counters.carry(self._ids.carry(self._data(message)))
                    await socket.send_str(data.decode(errors="replace"))

        async with asyncio.TaskGroup() as postponed:
            for message in self._request.messages:
                if message.sent or message.body is None:
                    continue
                await self._order.message_due(message.at)
                # A reply is of no use before its question, whose fresh id it needs.
                if asker := self._unasked(message):
                    postponed.create_task(say(message, asker))
                else:
                    await say(message)
            if self._request.ended:
                await self._order.message_due(self._request.ended)
                await socket.close()

    def _unasked(self, reply: SocketMessage) -> Move | None:
        askers = filter(None, map(self._askers.get, id_words(self._data(reply))))
        latest = max((each for each in askers if each.at < reply.at), key=lambda each: each.at, default=None)
        return latest if latest and not latest.made else None
