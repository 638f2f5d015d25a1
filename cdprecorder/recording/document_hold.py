"""Holding the first request of a tab that is created with a URL, which Chrome does not pause for us."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from cdprecorder.browser.connection import CommandFailed, Connection, Params

# Interception slows every request, so it is on only this long after such a tab is asked for.
_OPEN_SECONDS = 3.0


class DocumentHold:
    def __init__(
        self, connection: Connection, ready: Callable[[str, Params], Coroutine[Any, Any, None]]
    ) -> None:
        self._connection, self._ready = connection, ready
        self._closing: asyncio.TimerHandle | None = None
        self._held: set[asyncio.Task[None]] = set()
        connection.listeners.append(self._on_event)

    async def open(self) -> None:
        if self._closing:
            self._closing.cancel()
        self._closing = asyncio.get_running_loop().call_later(
            _OPEN_SECONDS, self._connection.post, "Fetch.disable"
        )
        with suppress(CommandFailed):
            await self._connection.send("Fetch.enable", {"patterns": [{"resourceType": "Document"}]})

    def _on_event(self, method: str, params: Params, session: str | None) -> None:
        if method == "Fetch.requestPaused" and session is None:
            task = asyncio.create_task(self._hold(params))
            self._held.add(task)
            task.add_done_callback(self._held.discard)

    async def _hold(self, paused: Params) -> None:
        await self._ready(paused["frameId"], paused["request"])
        self._connection.post("Fetch.continueRequest", {"requestId": paused["requestId"]})
