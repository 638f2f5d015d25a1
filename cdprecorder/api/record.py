"""`cdprecorder.record()`: a recording around any Python code."""

import asyncio
import os
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Self

from cdprecorder.browser.options import BrowserOptions
from cdprecorder.plumbing import event_loop
from cdprecorder.proxy.commands import encode
from cdprecorder.proxy.notes import read_note
from cdprecorder.recording.options import RecordOptions
from cdprecorder.sessions.session import OldCassetteKept, Session, open_session
from replay.cassette.records import Ended, Json


class Recorder:
    """A context manager, sync or async. It works in a thread of its own, so the code inside may block."""

    def __init__(self, path: Path, options: RecordOptions, browser: BrowserOptions) -> None:
        self.path = path
        self._options, self._browser = options, browser
        self._started: Future[tuple[Session, asyncio.AbstractEventLoop]] = Future()
        self._ended: Future[Ended] = Future()
        self._finished: Future[None] = Future()

    @property
    def environment(self) -> dict[str, str]:
        """`CDP_URL` and the other variables that `record` would give an agent."""
        return self._started.result(0)[0].environment

    @property
    def cdp_url(self) -> str:
        return self.environment["CDP_URL"]

    @property
    def cdp_ws_url(self) -> str:
        return self.environment["CDP_WS_URL"]

    def note(self, **fields: Json) -> None:
        """Such as `note(role="user", text=…)`, `note(answer=…)` or `note(state=…, name="before")`."""
        session, loop = self._started.result(0)
        asyncio.run_coroutine_threadsafe(session.note(None, read_note(encode(fields))), loop).result()

    def __enter__(self) -> Self:
        threading.Thread(target=self._run, name="cdprecorder", daemon=True).start()
        self._started.result()
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error is None or (isinstance(error, SystemExit) and not error.code):
            self._ended.set_result(Ended(reason="finished"))
        elif isinstance(error, KeyboardInterrupt | asyncio.CancelledError):
            self._ended.set_result(Ended(reason="interrupted"))
        else:
            self._ended.set_result(Ended(reason="agent_failed", detail=f"{type(error).__name__}: {error}"))
        try:
            self._finished.result()
        except OldCassetteKept:
            if self._ended.result().reason == "finished":  # otherwise the block's own error says more
                raise

    async def __aenter__(self) -> Self:
        try:
            return await asyncio.to_thread(self.__enter__)
        except asyncio.CancelledError:
            self._ended.set_result(Ended(reason="interrupted"))
            raise

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        await asyncio.to_thread(self.__exit__, kind, error, trace)

    def _run(self) -> None:
        try:
            event_loop.run(self._record())
        except BaseException as error:
            (self._finished if self._started.done() else self._started).set_exception(error)
        else:
            self._finished.set_result(None)

    async def _record(self) -> None:
        async with open_session(self.path, self._options, self._browser) as session:
            self._started.set_result((session, asyncio.get_running_loop()))
            ended, failed = (
                asyncio.wrap_future(self._ended),
                asyncio.ensure_future(session.recording.failed.wait()),
            )
            await event_loop.first_of(ended, failed)
            failed.cancel()
            if ended.done():
                session.ended = ended.result()


def record(
    path: str | os.PathLike[str],
    *,
    url: str | None = None,
    case: str | None = None,
    tags: Mapping[str, str] | None = None,
    prompt: str | None = None,
    secrets: Sequence[str] = (),
    metadata_only: bool = False,
    keep_screenshots: bool = False,
    model_tap: bool = True,
    force: bool = False,
    safe: bool = False,
    browser: BrowserOptions | None = None,
) -> Recorder:
    """Record whatever connects to the recorder's `cdp_url` while the `with` block runs."""
    options = RecordOptions(
        url=url,
        case=case,
        tags=tags or {},
        prompt=prompt,
        secrets=[secrets] if isinstance(secrets, str) else secrets,
        metadata_only=metadata_only,
        keep_screenshots=keep_screenshots,
        model_tap=model_tap,
        force=force,
        safe=safe,
    )
    return Recorder(Path(path), options, browser or BrowserOptions())
