"""`serve`: many clients in one browser, each in a context of its own and with cassettes of its own."""

import asyncio
import itertools
import signal
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from cdprecorder.browser.options import BrowserOptions
from cdprecorder.browser.storage_state import read_storage_state
from cdprecorder.plumbing.event_loop import end_reason, first_of, starting_up
from cdprecorder.proxy.notes import NextTrial, Note
from cdprecorder.recording.observer import Observer
from cdprecorder.recording.options import RecordOptions
from cdprecorder.recording.recording import Recording
from cdprecorder.sessions.later_secrets import remove_later_secrets
from replay.cassette.records import Ended, EndReason, ModelRequested
from replay.errors import InputError, RecordingError
from replay.files.names import safe_name

# A trial stays open this long after its client has left, for a last note.
LINGER_SECONDS = 1.0


@dataclass(eq=False)
class _Client:
    name: str | None
    recording: Recording
    arrived: bool = False  # until then it is kept ready for whoever comes next under its name
    noted: bool = False  # the current trial has a note
    left_at: float | None = None
    lingering: asyncio.TimerHandle | None = None
    watching: asyncio.Task[None] | None = None

    @property
    def has_left(self) -> bool:
        """`left_at` is set only once its last changes have been saved."""
        return self.left_at is not None or (self.recording.connected and not self.recording.links)


class SharedBrowser:
    def __init__(
        self, folder: Path, options: RecordOptions, browser: BrowserOptions, tell: Callable[[str], None]
    ) -> None:
        self._folder, self._options, self._browser, self._tell = folder, options, browser, tell
        self._state = read_storage_state(browser.storage_state)
        self._clients: list[_Client] = []
        self._cassettes: list[Path] = []
        self._serial = itertools.count(1)
        self._lock = asyncio.Lock()
        self._observer: Observer
        self._failed: asyncio.Future[RecordingError]
        self._dismissals: set[asyncio.Task[None]] = set()
        self.ready = asyncio.Event()

    async def run(self, stop: "asyncio.Future[signal.Signals]") -> None:
        """Serve until `stop`. A browser that dies ends its clients' trials, and is replaced."""
        self._failed = asyncio.get_running_loop().create_future()
        try:
            while not (stop.done() or self._failed.done()):
                async with starting_up(stop) as started, Observer.open(self._browser) as self._observer:
                    started()
                    await self._serve(stop)
        finally:
            remove_later_secrets(self._cassettes, self._options.learnt, self._tell)
        if self._failed.done():
            raise self._failed.result()

    async def _serve(self, stop: "asyncio.Future[signal.Signals]") -> None:
        self.ready.set()
        gone = asyncio.ensure_future(self._observer.connection.closed.wait())
        try:
            await first_of(stop, gone, self._failed)
        finally:
            self.ready.clear()
            reason = (
                "browser_died"
                if gone.done()
                else end_reason(stop.result() if stop.done() else signal.SIGTERM)
            )
            gone.cancel()
            async with self._lock:
                for client in list(self._clients):
                    self._see_off(client, reason)
            await asyncio.gather(*self._dismissals)

    async def preview(self, name: str | None) -> Recording:
        await self.ready.wait()
        async with self._lock:
            return (await self._named(name)).recording

    async def admit(self, name: str | None, page: str | None) -> Recording:
        await self.ready.wait()
        async with self._lock:
            if page:
                owners = (
                    each for each in self._clients if page in self._observer.tabs_of(each.recording.scope)
                )
                if not (client := next(owners, None)):
                    raise InputError(f"there is no tab {page}")
            else:
                client = await self._named(name)
            client.arrived, client.left_at = True, None
            if client.lingering:
                client.lingering.cancel()
            await self._in_trial(client)
            return client.recording

    def left(self, recording: Recording) -> None:
        client = next((each for each in self._clients if each.recording is recording), None)
        if client and recording.capture and not recording.links:
            client.left_at = recording.capture.writer.now()
            client.lingering = asyncio.get_running_loop().call_later(LINGER_SECONDS, self._see_off, client)

    async def note(self, name: str | None, note: Note) -> None:
        await self.ready.wait()
        async with self._lock:
            opens_trial = bool(note.trial or note.role in ("user", "system") or note.name == "before")
            clients = await self._speaking(name, may_have_left=not opens_trial)
            if len(clients) > 1:
                raise InputError(f"{len(clients)} clients are connected; give each a name with /clients/NAME")
            if note.trial:
                await self._end_trial(clients[0], Ended(reason="finished"))
            await self._in_trial(clients[0], note.trial)
            if capture := clients[0].recording.capture:
                note.write_to(capture)
                clients[0].noted = clients[0].noted or note != Note(trial=note.trial or NextTrial())

    async def speakers(self, name: str | None) -> list[Recording]:
        await self.ready.wait()
        async with self._lock:
            clients = await self._speaking(name, may_have_left=False)
            await self._in_trial(clients[0])
            if not clients[0].arrived:
                # It could be the first call of the next agent, or the last of one that has just left.
                left = (each for each in self._clients if each.name == name and each.arrived)
                clients += [
                    each
                    for each in left
                    if (capture := each.recording.capture) and capture.conversation.goes_on
                ]
            return [client.recording for client in clients]

    async def _speaking(self, name: str | None, *, may_have_left: bool) -> list[_Client]:
        """Those who are here; else the one who has just left; else the one to come."""
        arrived = [client for client in self._clients if client.name == name and client.arrived]
        here = [client for client in arrived if not client.has_left]
        return here or (arrived[-1:] if may_have_left else []) or [await self._expected(name)]

    async def _named(self, name: str | None) -> _Client:
        """Sockets under one name are one client. Each socket without a name is a new one."""
        here = (each for each in self._clients if name and each.name == name and not each.has_left)
        return next(here, None) or await self._expected(name)

    async def _expected(self, name: str | None) -> _Client:
        client = next((each for each in self._clients if each.name == name and not each.arrived), None)
        if not client:
            client = _Client(name, await Recording.prepare(self._observer, self._state, fenced=True))
            self._clients.append(client)
            client.watching = asyncio.create_task(self._see_off_on_failure(client))
        return client

    async def _in_trial(self, client: _Client, trial: NextTrial | None = None) -> None:
        if client.recording.capture:
            return
        case = trial.case if trial else self._options.case
        tags = {
            **({"client": client.name} if client.name else {}),
            **self._options.tags,
            **(trial.tags if trial else {}),
        }
        # The serial number keeps trials in order, and the time keeps a restarted server from meeting its old files.
        parts = [
            f"{datetime.now(UTC):%Y%m%d-%H%M%S}",
            f"{next(self._serial):04}",
            *map(safe_name, filter(None, [case])),
        ]
        await client.recording.begin(
            self._folder / f"{'-'.join(parts)}.cassette", replace(self._options, case=case, tags=tags)
        )

    async def _end_trial(self, client: _Client, ended: Ended) -> None:
        if not (capture := client.recording.capture):
            return
        await client.recording.end(ended)
        writer = client.recording.writer
        happened = capture.actions.tab or client.noted or writer.count(ModelRequested)
        client.noted = False
        if happened or (ended.reason == "disconnected" and client.recording.connected):
            self._cassettes.append(writer.path)
            self._tell(f"Recorded {writer.path}")
        else:
            writer.path.unlink()  # the time before a first note, or after a last one, is not a trial

    async def _see_off_on_failure(self, client: _Client) -> None:
        await client.recording.failed.wait()
        self._see_off(client)

    def _see_off(self, client: _Client, reason: EndReason = "disconnected") -> None:
        if client in self._clients:
            self._clients.remove(client)
            if client.watching:
                client.watching.cancel()
            dismissal = asyncio.create_task(self._dismiss(client, reason))
            self._dismissals.add(dismissal)
            dismissal.add_done_callback(self._dismissals.discard)

    async def _dismiss(self, client: _Client, reason: EndReason) -> None:
        ended = (
            Ended(reason="disconnected", at=client.left_at or 0) if client.has_left else Ended(reason=reason)
        )
        try:
            await self._end_trial(client, ended)
        except RecordingError as failure:
            if not self._failed.done():
                self._failed.set_result(failure)
        finally:
            await client.recording.disconnect(ended.reason)
            await client.recording.discard_tabs()
