"""The part of a browser that belongs to one client."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from cdprecorder.capture.capture import Capture
from cdprecorder.guard.guard import Guard
from cdprecorder.plumbing.cdp import FetchReply, Params
from replay.text.urls import origin_of

# Decides a request, now or later. None lets it go on.
Rule = Callable[[Params], FetchReply | asyncio.Task[FetchReply | None] | None]


@dataclass(eq=False)
class ClientScope:
    everything: bool = False  # the browser was launched for this client alone
    home: str | None = None  # the browser context that a client of a shared browser is fenced into
    contexts: set[str] = field(default_factory=set)
    tabs: set[str] = field(default_factory=set)
    capture: Capture | None = None  # None between trials
    creating: int = 0  # tabs that the client has asked for, and whose ids are not known yet
    client_pauses_targets: bool = False
    asked_to_close: asyncio.Event = field(default_factory=asyncio.Event)  # the client sent `Browser.close`
    # Awaited before a command that makes, closes or sets up a tab or a context goes on.
    preparing: Callable[[str, Params], Awaitable[None]] | None = None
    rule_on: Rule | None = None
    guard: Guard | None = None

    def owns(self, info: Params) -> bool:
        if self.everything or info.get("browserContextId") in self.contexts:
            return True
        if self.home or not self.capture:
            return False
        if info["type"] == "page":
            return info["targetId"] in self.tabs or info.get("openerId") in self.tabs
        return origin_of(info["url"]) in self.capture.frames.origins() - {""}
