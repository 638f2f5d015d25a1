"""Telling a site that has died from a request that has failed."""

import asyncio
from contextlib import suppress

from yarl import URL

from cdprecorder.browser.connection import CommandFailed, Connection
from cdprecorder.browser.tabs import new_tab, session_on
from cdprecorder.capture.capture import Capture
from cdprecorder.capture.target import Target
from cdprecorder.plumbing.cdp import Params
from cdprecorder.plumbing.event_loop import until
from replay.text.urls import origin_of
from replay.trial.windows import SETTLE_SECONDS

_ANSWER_SECONDS = 5.0
_NOBODY_BEHIND = (502, 503, 504)  # what a proxy says for a server that is gone
_UNREACHABLE = ("CONNECTION", "ADDRESS", "NAME_", "EMPTY_RESPONSE", "TIMED_OUT", "DISCONNECTED")


class SiteWatch:
    """After a request to the site has failed, it asks the site for its front page.

    The site is the trial's first page, and each other port of that host that has answered.
    """

    def __init__(self, connection: Connection, capture: Capture, url: str | None) -> None:
        self._connection = connection
        landed = capture.frames.origin(capture.actions.tab) if url else None
        self._origins = {each for each in (origin_of(url or ""), landed) if each and each.startswith("http")}
        self._unanswered: dict[str, str] = {}  # the origin of each request
        self._asking: dict[str, asyncio.Task[None]] = {}
        self._ask_again: set[str] = set()
        self._outage: str | None = None
        self._watching = True
        capture.listen("Network.requestWillBeSent", self._sent)
        capture.listen("Network.responseReceived", self._responded)
        capture.listen("Network.loadingFinished", self._finished)
        capture.listen("Network.loadingFailed", self._failed)

    async def outage(self, *, stopped: bool) -> str | None:
        """Once the agent is done. If it was `stopped`, it may have been waiting for a site that hangs."""
        waiting = self._origins.intersection(self._unanswered.values())
        if stopped:
            for origin in waiting:
                self._suspect(origin)
        elif waiting:
            await until(lambda: self._origins.isdisjoint(self._unanswered.values()), SETTLE_SECONDS)
        self._watching = False
        await asyncio.gather(*self._asking.values())
        return self._outage

    def stop(self) -> None:
        self._watching = False
        for task in self._asking.values():
            task.cancel()

    def _sent(self, _: Target, params: Params) -> None:
        origin = origin_of(params["request"]["url"])
        if origin.startswith("http"):
            self._unanswered[params["requestId"]] = origin
            if not self._origins and params.get("type") == "Document":  # the agent finds its own way there
                self._origins.add(origin)

    def _responded(self, _: Target, params: Params) -> None:
        if not (origin := self._unanswered.get(params["requestId"])):
            return
        if params["response"]["status"] in _NOBODY_BEHIND:
            self._suspect(origin)
        elif origin not in self._origins and any(
            URL(each).host == URL(origin).host for each in self._origins
        ):
            self._origins.add(origin)

    def _finished(self, _: Target, params: Params) -> None:
        self._unanswered.pop(params["requestId"], None)

    def _failed(self, _: Target, params: Params) -> None:
        origin = self._unanswered.pop(params["requestId"], "")
        if not (params.get("canceled") or "blockedReason" in params or "BLOCKED" in params["errorText"]):
            self._suspect(origin)

    def _suspect(self, origin: str) -> None:
        """It asks at once, since a site that has been restarted answers again, but has lost its state."""
        if self._watching and origin in self._origins and not self._outage:
            self._ask_again.add(origin)
            if origin not in self._asking or self._asking[origin].done():
                self._asking[origin] = asyncio.create_task(self._ask(origin))

    async def _ask(self, origin: str) -> None:
        with suppress(CommandFailed):  # the browser's trouble is told elsewhere
            while origin in self._ask_again and not self._outage:
                self._ask_again.remove(origin)
                if problem := await _why_down(self._connection, origin):
                    self._outage = f"the site {origin} stopped answering: {problem}"


async def _why_down(connection: Connection, origin: str) -> str | None:
    """The browser asks, since it has the proxy, the host rules and the certificates. It runs no script."""
    context = await connection.send("Target.createBrowserContext", {"disposeOnDetach": True})
    try:
        tab = await new_tab(connection, context["browserContextId"])
        async with session_on(connection, tab) as session:
            options = {"disableCache": True, "includeCredentials": False}
            asked = {"frameId": tab, "url": f"{origin}/", "options": options}
            async with asyncio.timeout(_ANSWER_SECONDS):
                reply = (await connection.send("Network.loadNetworkResource", asked, session))["resource"]
    except TimeoutError:
        return f"no response in {_ANSWER_SECONDS:g} s"
    finally:
        connection.post("Target.disposeBrowserContext", context)
    if status := reply.get("httpStatusCode"):
        return f"HTTP {status:g}" if status in _NOBODY_BEHIND else None
    error = str(reply.get("netErrorName", ""))
    return error if any(word in error for word in _UNREACHABLE) else None
