"""One recording from start to end: a browser, the endpoint in front of it, and a cassette."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from pathlib import Path

from cdprecorder.browser.options import BrowserOptions
from cdprecorder.browser.storage_state import read_storage_state
from cdprecorder.proxy.endpoint import Endpoint
from cdprecorder.proxy.notes import Note
from cdprecorder.recording.client_scope import Rule
from cdprecorder.recording.observer import Observer
from cdprecorder.recording.options import SAFE_CANNOT_ATTACH, RecordOptions
from cdprecorder.recording.recording import Recording
from cdprecorder.sessions.attempts import attempt_at
from replay.cassette.records import Ended
from replay.errors import InputError, RecordingError
from replay.files.locations import require_cassette_name
from replay.files.writing import refuse_to_overwrite
from replay.text.urls import require_whole_url
from replay.trial.trial import NO_CLIENT


class OldCassetteKept(RecordingError):
    """An error, so that the old file is not taken for this run's."""


class Session:
    """Every client of its endpoint is part of the same recording. Set `ended` to say how the run went."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.environment: dict[str, str] = {}
        self.ended = Ended(reason="finished")

    async def preview(self, name: str | None) -> Recording:
        return self.recording

    async def admit(self, name: str | None, page: str | None) -> Recording:
        return self.recording

    def left(self, recording: Recording) -> None:
        """The recording ends with the agent, which may connect again."""

    async def note(self, name: str | None, note: Note) -> None:
        if note.trial:
            raise InputError("`record` writes one cassette; use `serve` for several trials on one connection")
        if self.recording.capture:
            note.write_to(self.recording.capture)

    async def speakers(self, name: str | None) -> list[Recording]:
        return [self.recording]


@asynccontextmanager
async def open_session(
    path: Path,
    options: RecordOptions,
    browser: BrowserOptions | Observer,
    *,
    placed: bool = False,
    rule_on: Rule | None = None,
) -> AsyncIterator[Session]:
    """Given an `Observer`, the session shares that browser, in a context of its own.

    A cassette at `path` gives way only to one that is no worse. With `placed`, the caller sees to that.
    `rule_on` decides each request, from the first page on.
    """
    if not placed:
        require_cassette_name(path)
    if options.url:
        require_whole_url(options.url)
    if not options.force:
        refuse_to_overwrite(path)
    settings = browser.options if isinstance(browser, Observer) else browser
    if options.safe and settings.attach:
        raise InputError(SAFE_CANNOT_ATTACH)
    state = read_storage_state(settings.storage_state)
    async with AsyncExitStack() as stack:
        observer = (
            browser
            if isinstance(browser, Observer)
            else await stack.enter_async_context(Observer.open(browser))
        )
        recording = await Recording.prepare(observer, state, fenced=observer is browser, safe=options.safe)
        stack.push_async_callback(recording.discard_tabs)
        if rule_on:
            await recording.answer_requests(rule_on)
        session = Session(recording)
        endpoint = await stack.enter_async_context(
            Endpoint.open(session, model_tap=options.model_tap, allowed_origins=settings.allowed_origins)
        )
        session.environment = endpoint.environment()
        if not placed:
            path = stack.enter_context(_placed(path, recording, force=options.force))
        await recording.begin(path, options)
        try:
            if options.url:
                await recording.open_url(options.url)
            yield session
        except BaseException as error:
            if session.ended.reason == "finished":
                interrupted = isinstance(error, KeyboardInterrupt | asyncio.CancelledError)
                session.ended = Ended(
                    reason="interrupted" if interrupted else "agent_failed", detail=str(error)
                )
            raise
        finally:
            try:
                await recording.end(session.ended)
            finally:
                await recording.disconnect(session.ended.detail or session.ended.reason)


@contextmanager
def _placed(path: Path, recording: Recording, *, force: bool) -> Iterator[Path]:
    """Where to record. A mistake such as a wrong URL or script leaves no cassette of its own."""
    with attempt_at(path, force=force) as place:
        try:
            yield place
        except InputError:
            if not recording.connected and place.is_file():
                place.unlink()
            raise
        finally:
            if place != path and not recording.connected:
                place.unlink(missing_ok=True)
    if place != path and not recording.connected:
        raise OldCassetteKept(f"{NO_CLIENT}; kept the old {path}")
    if place != path and place.exists():
        raise OldCassetteKept(f"the run did not get to its end; kept the old {path}, and this one as {place}")
