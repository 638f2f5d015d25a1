"""One CDP connection. Commands and events are plain JSON."""

import asyncio
import itertools
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Literal, Self

import aiohttp
from yarl import URL

from cdprecorder.plumbing.cdp import Params
from replay.errors import RecordingError

Listener = Callable[[str, Params, str | None], None]
Socket = aiohttp.ClientWebSocketResponse[Literal[False]]


class CommandFailed(RecordingError):
    def __init__(self, method: str, reason: str) -> None:
        self.method, self.reason = method, reason
        super().__init__(f"{method} failed: {reason}")


Then = Callable[[Params | CommandFailed], None]


@asynccontextmanager
async def open_socket(url: str | URL) -> AsyncIterator[Socket]:
    """Messages stay bytes, uncompressed and of any size."""
    async with (
        aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(30)) as http,
        http.ws_connect(
            url, max_msg_size=0, decode_text=False, timeout=aiohttp.ClientWSTimeout(ws_close=1)
        ) as socket,
    ):
        yield socket


class Connection:
    """Listeners and `post` callbacks run in the order of the wire."""

    def __init__(self, socket: Socket) -> None:
        self.listeners: list[Listener] = []
        self.closed = asyncio.Event()
        self._socket = socket
        self._ids = itertools.count(1)
        self._outgoing: asyncio.Queue[str] = asyncio.Queue()
        self._pending: dict[int, tuple[str, str | None, Then]] = {}

    @classmethod
    @asynccontextmanager
    async def open(cls, url: str | URL) -> AsyncIterator[Self]:
        async with open_socket(url) as socket:
            connection = cls(socket)
            tasks = [asyncio.create_task(connection._read()), asyncio.create_task(connection._write())]
            try:
                yield connection
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks)

    def post(
        self, method: str, params: Params | None = None, session: str | None = None, then: Then | None = None
    ) -> None:
        """Send a command without waiting."""
        number = next(self._ids)
        message = {"id": number, "method": method, "params": params or {}}
        self._outgoing.put_nowait(json.dumps({**message, "sessionId": session} if session else message))
        if then:
            self._pending[number] = method, session, then
        if self.closed.is_set():
            self._fail_pending(lambda _: True, "the browser is gone")

    async def send(self, method: str, params: Params | None = None, session: str | None = None) -> Params:
        reply: asyncio.Future[Params | CommandFailed] = asyncio.get_running_loop().create_future()
        self.post(method, params, session, lambda result: None if reply.done() else reply.set_result(result))
        result = await reply
        if isinstance(result, CommandFailed):
            raise result
        return result

    def next_event(self, method: str, session: str | None = None) -> "asyncio.Future[Params]":
        """Call this before the command that causes the event."""
        event: asyncio.Future[Params] = asyncio.get_running_loop().create_future()

        def listen(seen: str, params: Params, seen_session: str | None) -> None:
            if (seen, seen_session) == (method, session) and not event.done():
                event.set_result(params)

        self.listeners.append(listen)
        event.add_done_callback(lambda _: self.listeners.remove(listen))
        return event

    def forget(self, session: str) -> None:
        """Chrome never answers the commands of a session that has ended."""
        self._fail_pending(lambda each: each == session, "the target is gone")

    async def _write(self) -> None:
        with suppress(ConnectionError):
            while True:
                await self._socket.send_str(await self._outgoing.get())

    async def _read(self) -> None:
        try:
            while (frame := await self._socket.receive()).type is aiohttp.WSMsgType.TEXT:
                # Unlike the faster parsers, `json` accepts the lone surrogates that Chrome sends.
                message = json.loads(frame.data)
                del frame  # a large body should not be held twice
                self._dispatch(message)
                del message
        finally:
            self.closed.set()
            self._fail_pending(lambda _: True, "the browser is gone")

    def _dispatch(self, message: Params) -> None:
        if event := message.get("method"):
            params = message.get("params", {})
            if event == "Target.detachedFromTarget":
                self.forget(params["sessionId"])
            for listener in self.listeners:
                listener(event, params, message.get("sessionId"))
        elif pending := self._pending.pop(message.get("id", 0), None):
            method, _, then = pending
            error = message.get("error")
            then(CommandFailed(method, error.get("message", "")) if error else message.get("result", {}))

    def _fail_pending(self, concerns: Callable[[str | None], bool], reason: str) -> None:
        for number, (method, session, then) in list(self._pending.items()):
            if concerns(session) and number in self._pending:
                del self._pending[number]
                then(CommandFailed(method, reason))
