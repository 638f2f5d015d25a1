"""A second browser in a recording: its targets go into the same cassette."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from cdprecorder.browser.storage_state import apply_storage_state, read_storage_state
from cdprecorder.recording.client_scope import ClientScope
from cdprecorder.recording.observer import Observer
from cdprecorder.recording.recording import Recording
from cdprecorder.sessions.session import Session


class _Branch(Recording):
    def __init__(self, observer: Observer, trunk: Recording) -> None:
        super().__init__(
            observer, ClientScope(everything=True, capture=trunk.capture, guard=trunk.scope.guard)
        )
        self._trunk, self._awaits_timers = trunk, trunk._awaits_timers

    def client_connected(self, user_agent: str = "") -> None:
        self._trunk.client_connected(user_agent)


@asynccontextmanager
async def branch_of(trunk: Recording, observer: Observer) -> AsyncIterator[Session]:
    branch = _Branch(observer, trunk)
    if state := read_storage_state(observer.options.storage_state):
        await apply_storage_state(observer.connection, state, None)
    if branch.scope.guard:
        observer.guarded = True
        observer.connection.post("Browser.setDownloadBehavior", {"behavior": "deny"})
    if trunk.scope.rule_on:
        await branch.answer_requests(trunk.scope.rule_on)
    await observer.begin(branch.scope)
    try:
        yield Session(branch)
    finally:
        observer.forget_targets()
