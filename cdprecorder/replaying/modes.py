"""The three ways to replay. Each writes a new cassette, and returns what went wrong on the way."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from cdprecorder import event_loop
from cdprecorder.browser.options import BrowserOptions
from cdprecorder.recording.driver import Driver
from cdprecorder.recording.options import RecordOptions
from cdprecorder.replaying.calls import perform, plan, start_of
from cdprecorder.replaying.recorded_site import NO_NETWORK, RecordedSite, never_recorded
from cdprecorder.replaying.values import Translator
from cdprecorder.session import open_session
from replay.cassette.records import Action, Ended
from replay.errors import InputError
from replay.trial.noise import Noise, site_of
from replay.trial.trial import Trial
from replay.urls import origin_of, path_and_query


@dataclass
class Replay:
    trial: Trial
    output: Path
    url: str | None  # None to serve the site from the recording
    secrets: Mapping[str, str]  # by placeholder number
    browser: BrowserOptions
    force: bool
    check_site: Callable[[str], None]  # raises for a site that must not be used
    warnings: list[str] = field(default_factory=list)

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

    def _options(self) -> RecordOptions:
        return RecordOptions(
            case=self.trial.case,
            tags=self.trial.tags,
            secrets=list(self.secrets.values()),
            force=self.force,
            safe=bool(self.url) and self._was_safe,
            provenance={
                "replay_of": self.trial.cassette.started.identity,
                **({} if self.url else {"offline": True}),
                **({"safe": True} if self._was_safe else {}),
            },
        )

    async def calls(self, last: str | None, pause: Callable[[], Awaitable[object]] | None) -> list[str]:
        steps, start = plan(self.trial, self._translator, last), self._start()
        for url in (start, *(step.target for step in steps if isinstance(step, Action))):
            self._allow(self._translator.translate(url) if url != start else url)
        site, browser = None, self.browser
        if not self.url:
            if browser.attach:
                raise InputError(
                    "a replay without --url cuts its browser off from the network, so it cannot --attach"
                )
            if any(gap.cause == "no_browser" for gap in self.trial.gaps()):
                raise InputError(
                    "the tools ran without a browser, so no site was recorded; give one with --url"
                )
            if not any(request.sent.type == "Document" for request in self.trial.requests):
                raise InputError(
                    "the page had loaded before the recording began; replay it against a site with --url"
                )
            site, browser = (
                RecordedSite(self.trial, self._noise),
                replace(browser, args=[*browser.args, *NO_NETWORK]),
            )
        stop = event_loop.stop_signal()
        async with (
            event_loop.starting_up(stop) as started,
            open_session(self.output, replace(self._options(), model_tap=False), browser) as session,
        ):
            if site:
                await session.recording.answer_requests(site.answer)
            await session.recording.open_url(start)
            started()
            driver = Driver(session.recording)
            driver.confirms = self._was_safe and self.trial.audit is not None
            performing = asyncio.create_task(perform(driver, steps, self._translator, self._allow))
            await event_loop.first_of(performing, stop)
            if not performing.done():
                performing.cancel()
                session.ended = Ended(reason=event_loop.end_reason(stop.result()))
            else:
                performing.result()
                if pause:
                    gone = asyncio.ensure_future(session.recording.observer.connection.closed.wait())
                    await event_loop.first_of(asyncio.ensure_future(pause()), stop, gone)
        if not site:
            return []
        self.warnings += dict.fromkeys(
            f"the body of {request.id} was not recorded, so it was served empty" for request in site.emptied
        )
        return never_recorded(Trial.open(self.output))
