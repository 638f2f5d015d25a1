"""The ways in which a trial stops before its agent has finished."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from replay.cassette.records import Ended, EndReason
from replay.text.urls import with_bare_urls


class TrialStopped(Exception):
    def __init__(self, reason: EndReason, detail: str, exit_code: int | None = None) -> None:
        super().__init__(detail)
        self.ended = Ended(reason=reason, detail=detail, exit_code=exit_code)


class TimeRanOut(TrialStopped):
    def __init__(self, limit: str, seconds: float) -> None:
        super().__init__("budget", str(out_of(limit, seconds)))
        self.seconds = seconds


def out_of(limit: str, value: float) -> TrialStopped:
    """`limit` is the name that the suite sets it by."""
    return TrialStopped("budget", f"{limit} ({value:g})")


def broken(problem: object) -> TrialStopped:
    """Something other than the agent failed: the provider, a hook, the set-up or the site."""
    return TrialStopped("environment_failed", with_bare_urls(str(problem)))


@asynccontextmanager
async def within(limit: str, seconds: float | None) -> AsyncIterator[None]:
    deadline = asyncio.timeout(seconds)
    try:
        async with deadline:
            yield
    except TimeoutError:
        if seconds and deadline.expired():
            raise TimeRanOut(limit, seconds) from None
        raise
