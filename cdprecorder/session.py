"""One recording from start to end: a browser, the endpoint in front of it, and a cassette."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path

from cdprecorder.browser.options import BrowserOptions
from cdprecorder.browser.storage_state import read_storage_state
from cdprecorder.proxy.endpoint import Endpoint
from cdprecorder.proxy.notes import Note
from cdprecorder.recording.observer import Observer
from cdprecorder.recording.options import SAFE_CANNOT_ATTACH, RecordOptions
from cdprecorder.recording.recording import Recording
from replay.cassette.records import Ended
from replay.errors import CassetteError, InputError, RecordingError
from replay.locations import require_cassette_name
from replay.output_files import refuse_to_overwrite
from replay.trial.trial import NO_CLIENT, Trial
from replay.urls import require_whole_url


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
        if self.recording.capture:
            _replaced(self.recording.writer.path).unlink(missing_ok=True)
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
    path: Path, options: RecordOptions, browser: BrowserOptions | Observer, *, keep_old: bool = True
) -> AsyncIterator[Session]:
    """Given an `Observer`, the session shares that browser, in a context of its own.

    With `keep_old`, a run to which no client connects replaces no cassette.
    """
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
        session = Session(recording)
        endpoint = await stack.enter_async_context(
            Endpoint.open(session, model_tap=options.model_tap, model_upstream=options.model_upstream)
        )
        session.environment = endpoint.environment()
        if not options.force:
            refuse_to_overwrite(path)  # again, since starting a browser takes time
        stack.enter_context(_undone_if_no_agent_ran(path, recording, keep_old=keep_old))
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


def _replaced(path: Path) -> Path:
    return path.with_name(f".{path.name}.replaced")


def _is_a_killed_runs(path: Path) -> bool:
    """Whether it was cut off before any agent came."""
    with suppress(CassetteError):
        trial = Trial.open(path)
        return not (trial.ended or trial.connected)
    return False


@contextmanager
def _undone_if_no_agent_ran(path: Path, recording: Recording, *, keep_old: bool) -> Iterator[None]:
    """A mistake such as a wrong URL or script must not cost the cassette that `--force` would have replaced."""
    replaced = _replaced(path)
    if path.is_file() and not (replaced.exists() and _is_a_killed_runs(path)):
        with suppress(OSError):  # the writer will say why it cannot write here
            path.replace(replaced)

    def restore() -> bool:
        if recording.connected or not replaced.exists():
            return False
        replaced.replace(path)
        return True

    try:
        yield
    except InputError:
        if not restore() and not recording.connected and path.is_file():
            path.unlink()
        raise
    except BaseException:
        if keep_old:
            restore()
        raise
    else:
        if keep_old and restore():
            raise OldCassetteKept(f"{NO_CLIENT}; kept the old {path}")
    finally:
        with suppress(OSError):
            replaced.unlink()
