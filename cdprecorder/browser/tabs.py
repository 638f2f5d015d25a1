"""Preparing a tab before an agent starts."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from cdprecorder.browser.connection import CommandFailed, Connection
from cdprecorder.plumbing.cdp import Params
from replay.errors import InputError
from replay.text.urls import bare_url

LOAD_SECONDS = 30


def in_context(context: str | None) -> Params:
    return {"browserContextId": context} if context else {}


async def new_tab(connection: Connection, context: str | None = None) -> str:
    created = await connection.send("Target.createTarget", {"url": "about:blank", **in_context(context)})
    return str(created["targetId"])


@asynccontextmanager
async def session_on(connection: Connection, tab: str) -> AsyncIterator[str]:
    session = (await connection.send("Target.attachToTarget", {"targetId": tab, "flatten": True}))[
        "sessionId"
    ]
    try:
        await connection.send("Page.enable", session=session)
        yield session
    finally:
        connection.post("Target.detachFromTarget", {"sessionId": session})


async def load(connection: Connection, session: str, url: str) -> None:
    """Navigate, and wait for the load event. A page still loading at the limit is used as it is."""
    loaded = connection.next_event("Page.loadEventFired", session)
    problem = f"no response in {LOAD_SECONDS} s"
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(LOAD_SECONDS):
                problem = (await connection.send("Page.navigate", {"url": url}, session)).get("errorText", "")
                if not problem:
                    await loaded
    except CommandFailed as failure:
        problem = failure.reason
    finally:
        loaded.cancel()
    if problem:
        raise InputError(f"cannot open {bare_url(url)}: {problem}")
