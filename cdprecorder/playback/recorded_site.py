"""Answering a page from a recording, so that it works when its site is gone."""

import asyncio
import base64
import re
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import cached_property
from typing import Literal

from aiohttp import web

from cdprecorder.browser.options import BrowserOptions
from cdprecorder.capture.capture import Capture
from cdprecorder.playback.no_site.dead_end import dead_end, hang_up, url_of
from cdprecorder.playback.no_site.fresh_ids import Counters, FreshIds
from cdprecorder.playback.no_site.matching import Matcher
from cdprecorder.playback.no_site.order import Order
from cdprecorder.playback.no_site.past import Past
from cdprecorder.playback.no_site.sockets import RecordedSocket
from cdprecorder.playback.no_site.streams import ABORTED, is_a_stream, serve_stream
from cdprecorder.plumbing.cdp import FetchReply, Params, failed, fulfilled
from cdprecorder.recording.recording import Recording
from replay.cassette.records import AssetKept, Blob, Headers, TimeZoneSeen
from replay.errors import InputError
from replay.trial.calls import Call
from replay.trial.requests import Request
from replay.trial.responses import Responses
from replay.trial.steps import Step, end_of, moment_before, time_of
from replay.trial.trial import Trial

_MAY_ECHO = ("Document", "Fetch", "XHR", "Script")  # a script, for the name of a JSONP callback
_ZONE = re.compile(r"[A-Za-z][\w/+-]*", re.ASCII)
_STEP_SECONDS = 2.0
_LARGEST_ECHO = 1 << 20
_FAILURES = {
    "net::ERR_TIMED_OUT": "TimedOut",
    "net::ERR_CONNECTION_CLOSED": "ConnectionClosed",
    "net::ERR_CONNECTION_RESET": "ConnectionReset",
    "net::ERR_CONNECTION_REFUSED": "ConnectionRefused",
    "net::ERR_NAME_NOT_RESOLVED": "NameNotResolved",
    "net::ERR_INTERNET_DISCONNECTED": "InternetDisconnected",
}


class RecordedSite:
    def __init__(self, trial: Trial, steps: Sequence[Step]) -> None:
        if any(gap.cause == "no_browser" for gap in trial.gaps()):
            raise InputError("the tools ran without a browser, so no site was recorded; give one with --url")
        if not any(request.sent.type == "Document" for request in trial.requests):
            raise InputError(
                "the page had loaded before the recording began; replay it against a site with --url"
            )
        last = max(map(time_of, steps), default=0)
        # Steps that `--until` leaves out still hold back what came after them.
        self._order = Order([*steps, *(step for step in trial.steps if time_of(step) > last)])
        self._trial, self._ids, self._responses = trial, FreshIds(), Responses(trial)
        self._matcher = Matcher(trial, self._order, self._ids)
        self._assets = {asset.url: asset for asset in trial.records(AssetKept)}
        self._sockets = {
            request: RecordedSocket(trial, request, self._order, self._ids)
            for request in trial.requests
            if request.sent.type == "WebSocket"
        }
        self._streams: dict[tuple[str, str], deque[Request]] = defaultdict(deque)  # on their way to the proxy
        self._emptied: list[Request] = []
        self._held: set[asyncio.Task[FetchReply | None]] = set()
        self._past: Past
        self._capture: Capture
        self._is_free = False

    @asynccontextmanager
    async def serving(self, browser: BrowserOptions) -> AsyncIterator[BrowserOptions]:
        """Gives the options of a browser that has no network."""
        if browser.attach:
            raise InputError(
                "a replay without --url cuts its browser off from the network, so it cannot --attach"
            )
        zones = (each.zone for each in self._trial.records(TimeZoneSeen))
        zone = next(filter(_ZONE.fullmatch, zones), browser.time_zone)
        async with dead_end(self._serve) as arguments:
            try:
                yield replace(browser, args=[*browser.args, *arguments], time_zone=zone)
            finally:
                for task in self._held:
                    task.cancel()

    async def stand_in(self, recording: Recording) -> None:
        assert recording.capture
        self._capture, self._past = recording.capture, Past(self._trial, recording.capture)
        await recording.answer_requests(self._answer)

    async def follow(self, stage: Literal["waiting", "before", "after"], step: Step | None) -> None:
        """The performer's hook."""
        if stage == "waiting" or not step:
            await self._order.caught_up()
        elif stage == "before":
            await self._past.rush()
            self._past.move_to(step)
            # These may wait for a response or a timer themselves. So may an input, for its element.
            waits = isinstance(step, Call) or step.kind in ("script", "navigate")
            self._order.begin(step, patient=not waits)
            asyncio.get_running_loop().call_later(0 if waits else _STEP_SECONDS, self._let_out, step)
        else:
            self._order.ended()
            self._let_out(step)

    def _let_out(self, step: Step) -> None:
        self._order.let_out(max(moment_before(step), end_of(step)))  # steps can overlap
        self._past.run_until(self._order.horizon)

    async def finish(self) -> None:
        """After the last step. A person may go on from there."""
        self._order.ended()
        await self._past.rush()
        self._past.stop_pacing()
        self._is_free = True

    def release(self, start: float, end: float) -> None:
        """For an agent, whose steps are its own: let out what was recorded between two of its turns."""
        self._past.skip_to(start)
        self._order.pass_over(start, end)

    @property
    def warnings(self) -> list[str]:
        emptied = dict.fromkeys(self._emptied)
        return [f"the body of {each.id} was not recorded, so it was served empty" for each in emptied]

    def _answer(self, paused: Params) -> "FetchReply | asyncio.Task[FetchReply | None]":
        asked = paused["request"]
        sent = b"".join(
            base64.b64decode(entry.get("bytes", "")) for entry in asked.get("postDataEntries", ())
        )
        request = self._matcher.take(asked["method"], asked["url"], list(asked["headers"].items()), sent)
        if not request:
            if (asset := self._assets.get(asked["url"])) and (body := self._trial.body(asset.body)):
                return _fulfil(200, [("Content-Type", asset.mime)], body)
            return failed("BlockedByClient")
        move = self._matcher.moves[request]
        if self._is_free and move.awaited and move.writes:  # a person has taken the next step
            self._order.let_out(request.responded or move.at)
        task = asyncio.create_task(self._reply(request, paused, sent))
        self._held.add(task)
        task.add_done_callback(self._held.discard)
        return task

    async def _reply(self, request: Request, paused: Params, sent: bytes) -> FetchReply | None:
        is_awaited_by_a_script = request.sent.type in ("Fetch", "XHR", "EventSource")
        if is_awaited_by_a_script:
            await self._order.response_due(request.sent.at, request.responded or request.ended or 0)
        else:
            self._order.loading()
        if not request.status:
            if is_awaited_by_a_script and request.error in (None, ABORTED):
                await asyncio.Event().wait()  # it had no answer then
            return failed(_FAILURES.get(request.error or "", "Failed"))
        if is_a_stream(request):
            self._streams[request.method, paused["request"]["url"]].append(request)
            return None
        status, headers, body = self._responses.seen_by_the_page(request)
        if body is None and request.ended and not 300 <= status < 400:
            self._emptied.append(request)
        if body and request.sent.type in _MAY_ECHO and len(body) <= _LARGEST_ECHO:
            body = self._echoing(request, sent, body)
        headers = [
            (name, self._ids.carry(value.encode()).decode(errors="replace")) for name, value in headers
        ]
        if body and "networkId" in paused and not 300 <= status < 400:
            self._capture.network.served(paused["networkId"], body)
        return _fulfil(status, headers, body or b"")

    def _echoing(self, request: Request, sent: bytes, body: bytes) -> bytes:
        counters = Counters()
        counters.learn(self._trial.body(request.body) or b"", sent)
        return (
            self._ids.carry(body, keep_length=True)
            if b"\0" in body
            else counters.carry(self._ids.carry(body))
        )

    @cached_property
    def _binary(self) -> frozenset[int]:
        blobs = self._trial.records(Blob)
        return frozenset(blob.number for blob in blobs if blob.mime == "application/octet-stream")

    async def _serve(self, asked: web.BaseRequest) -> web.StreamResponse:
        url = url_of(asked)
        if asked.headers.get("Upgrade", "").lower() == "websocket":
            request = self._matcher.take("WEBSOCKET", "ws" + url.removeprefix("http"), [], b"")
            if request and request.status == 101:
                await self._order.response_due(request.sent.at, request.responded or 0)
                return await self._sockets[request].serve(asked, self._binary)
        elif waiting := self._streams.get((asked.method, url)):
            request = waiting.popleft()
            await asked.release()
            body = self._trial.response_body(request) or b""
            return await serve_stream(asked, request, body, self._order, self._ids)
        return hang_up(asked)


def never_recorded(replayed: Trial, *, by_timers: bool = False) -> list[str]:
    """Read from the replay's cassette, where their secrets have been removed.

    A replay that lasts longer than its recording meets more of the page's timers. The diff judges those.
    """
    # A request of the type `Other` is the tab's icon.
    refused = (each for each in replayed.requests if each.blocked and each.sent.type != "Other")
    wanted = (each for each in refused if by_timers == bool(each.sent.stack and each.sent.stack.timer))
    return list(dict.fromkeys(f"never recorded: {each.method} {each.url}" for each in wanted))


def _fulfil(status: int, headers: Headers, body: bytes) -> FetchReply:
    sendable = [
        (name, line) for name, value in headers for line in value.split("\n") if not name.startswith(":")
    ]
    return fulfilled(status, sendable, body, responsePhrase="Recorded")
