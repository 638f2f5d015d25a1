"""A look at requests as they leave the browser, for those that no page would tell us of.

Chrome does not announce the first request of a tab that starts before we can listen, or the requests of a
page that is being left. Holding a document's request here also keeps its scripts from running too early.
"""

import asyncio
from collections.abc import Callable
from functools import partial

from cdprecorder.browser.connection import Connection
from cdprecorder.plumbing.cdp import FetchReply, Params

_ALWAYS = ("Document", "Ping")
# Each look costs a round trip, so these get one only while a page is being left.
_WHILE_LEAVING = ("XHR", "Fetch")
_NAVIGATION_SECONDS = 30.0
_UNLOAD_SECONDS = 0.6  # Chrome gives the handlers of a page that is left half a second

Release = Callable[[FetchReply | None], None]  # None lets the request go on


class Interceptor:
    def __init__(self, connection: Connection, on_request: Callable[[Params, Release], None]) -> None:
        self._connection, self._on_request = connection, on_request
        self._narrowing: asyncio.TimerHandle | None = None
        self._everything = False
        self._navigating: set[str] = set()
        connection.listeners.append(self._on_event)
        self._narrow()

    def see_everything(self) -> None:
        if not self._everything:
            self._everything = True
            self._enable()

    def navigating(self, frame: str) -> None:
        """The frame is about to leave a page."""
        self._navigating.add(frame)
        self.page_is_leaving()

    def navigated(self, frame: str) -> None:
        if frame in self._navigating:
            self._navigating.remove(frame)
            self.page_is_leaving()

    def page_is_leaving(self) -> None:
        if self._everything:
            return
        seconds = _NAVIGATION_SECONDS if self._navigating else _UNLOAD_SECONDS
        if self._narrowing:
            self._narrowing.cancel()
        else:
            self._enable(*_ALWAYS, *_WHILE_LEAVING)
        self._narrowing = asyncio.get_running_loop().call_later(seconds, self._narrow)

    def _narrow(self) -> None:
        self._narrowing = None
        self._navigating.clear()
        self._enable(*_ALWAYS)

    def _enable(self, *types: str) -> None:
        patterns = [{"urlPattern": "*"}] if self._everything else [{"resourceType": each} for each in types]
        self._connection.post("Fetch.enable", {"patterns": patterns})

    def _release(self, request: str, reply: FetchReply | None) -> None:
        method, params = reply or ("Fetch.continueRequest", {})
        self._connection.post(method, {"requestId": request, **params})

    def _on_event(self, method: str, params: Params, session: str | None) -> None:
        if method == "Fetch.requestPaused" and session is None:
            self._on_request(params, partial(self._release, params["requestId"]))
