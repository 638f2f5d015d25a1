"""The three ways to replay. Each writes a new cassette, and returns what went wrong on the way."""

import asyncio
import math
import tempfile
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from cdprecorder.browser.options import BrowserOptions
from cdprecorder.playback.plan import later_urls, plan_of, require_web_page, start_of
from cdprecorder.playback.recorded_site import RecordedSite, never_recorded
from cdprecorder.playback.remote_writes import mute_remote_sockets, refuse_remote_writes
from cdprecorder.playback.sources import find_files, find_secrets
from cdprecorder.playback.steps.performer import Performer
from cdprecorder.playback.values import Translator
from cdprecorder.plumbing import event_loop
from cdprecorder.recording.client_scope import Rule
from cdprecorder.recording.driver import Driver
from cdprecorder.recording.options import RecordOptions
from cdprecorder.recording.recording import Recording
from cdprecorder.sessions.session import open_session
from replay.cassette.records import Ended
from replay.text.urls import origin_of, path_and_query
from replay.trial.noise import Noise, site_of
from replay.trial.trial import Trial


@dataclass
class Replay:
    trial: Trial
    output: Path
    url: str | None  # None to serve the site from the recording
    secrets: Mapping[str, str]  # by placeholder number
    browser: BrowserOptions
    force: bool
    check_site: Callable[[str], None]  # raises for a site that must not be used
    files: Sequence[Path] = ()  # to upload
    allow_remote: bool = False
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    end: float = math.inf  # the moment of the recording up to which it was replayed

    def __post_init__(self) -> None:
        self._was_safe = bool(self.trial.cassette.started.provenance.get("safe"))
        self._site = origin_of(self.url or "") or site_of(self.trial)
        # The first page may have redirected, as from http to https. Both addresses mean the site.
        old_sites = [site_of(self.trial), origin_of(start_of(self.trial))] if self.url else []
        self._translator = Translator(old_sites, self._site, self.secrets)
        self._noise = Noise(time.time(), self.trial.duration + 60, self._site)

    def _start(self) -> str:
        """A bare origin stands for the recording's own first page, on that site."""
        if self.url and path_and_query(self.url) != "/":
            return self.url
        if not (start := start_of(self.trial)):
            return self.url or ""
        self._translator.check(start, "the first page's URL")
        return str(self._translator.translate(start))

    def _allow(self, url: str) -> None:
        if self.url and origin_of(url).startswith("http"):
            self.check_site(origin_of(url))

    def _rule(self) -> Rule | None:
        """Safe mode lets no write out, and with no site there is no network."""
        return refuse_remote_writes(self._allow, self.warnings) if self._keeps_writes_here else None

    @property
    def _keeps_writes_here(self) -> bool:
        return bool(self.url) and not (self._was_safe or self.allow_remote)

    def _guard_sockets(self, recording: Recording) -> None:
        if self._keeps_writes_here and recording.capture:
            mute_remote_sockets(recording.capture, self._allow, self.warnings)

    def _options(self) -> RecordOptions:
        return RecordOptions(
            case=self.trial.case,
            tags=self.trial.tags,
            secrets=self._translator.secrets,
            force=self.force,
            safe=bool(self.url) and self._was_safe,
            provenance={
                "replay_of": self.trial.cassette.started.identity,
                **({} if self.url else {"offline": True, "clock": Noise.of(self.trial).clock}),
                **({"safe": True} if self._was_safe else {}),
            },
        )

    async def calls(self, last: str | None, pause: Callable[[], Awaitable[object]] | None) -> list[str]:
        plan = plan_of(self.trial, last)
        self.notes += find_secrets(self.trial, plan.steps, self._translator, self.url)
        self.warnings += plan.left_out
        self.end, start = plan.end if last else math.inf, self._start()
        for url in (start, *map(self._translator.carry, later_urls(plan))) if self.url else ():
            require_web_page(url)
            self._allow(url)
        stand_ins = tempfile.TemporaryDirectory()
        files = find_files(plan.steps, self.files, None if self.url else Path(stand_ins.name))
        site = None if self.url else RecordedSite(self.trial, plan.steps)
        stop = event_loop.stop_signal()
        async with (
            event_loop.starting_up(stop) as started,
            site.serving(self.browser) if site else nullcontext(self.browser) as browser,
            open_session(
                self.output, replace(self._options(), model_tap=False), browser, rule_on=self._rule()
            ) as session,
        ):
            self._guard_sockets(session.recording)
            if site:
                await site.stand_in(session.recording)
            driver = Driver(session.recording, as_client=False)
            driver.confirms = self._was_safe and self.trial.audit is not None
            performer = Performer(
                self.trial, plan, driver, self._translator, start, self._allow, files, same_pages=not self.url
            )
            if site:
                performer.hook = site.follow
            await performer.open()
            started()
            session.recording.client_connected("cdprecorder")
            performing, problems = asyncio.create_task(performer.perform()), []
            await event_loop.first_of(performing, stop)
            if not performing.done():
                performing.cancel()
                session.ended = Ended(reason=event_loop.end_reason(stop.result()))
            else:
                if site:
                    await site.finish()
                if problems := performing.result():
                    session.ended = Ended(reason="agent_failed")
                if pause:
                    tab = {"targetId": driver.capture.actions.tab}
                    session.recording.observer.connection.post("Target.openDevTools", tab)
                    gone = asyncio.ensure_future(session.recording.observer.connection.closed.wait())
                    await event_loop.first_of(asyncio.ensure_future(pause()), stop, gone)
        stand_ins.cleanup()
        self.warnings += performer.warnings
        if not site:
            return problems
        replayed = Trial.open(self.output)
        self.warnings += [*site.warnings, *never_recorded(replayed, by_timers=True)]
        return problems + never_recorded(replayed)
