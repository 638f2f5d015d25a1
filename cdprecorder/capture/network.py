"""Requests and responses, followed from their first sign to their end."""

import math
from collections import OrderedDict
from collections.abc import Iterator

from cdprecorder.capture.bodies import BodyFetcher
from cdprecorder.capture.exchange import Exchange, header_list, response_record
from cdprecorder.capture.frames import FrameTracker
from cdprecorder.capture.request_bodies import RequestBodies
from cdprecorder.capture.sink import Blocker, Sink
from cdprecorder.capture.stacks import Stacks
from cdprecorder.capture.target import Handlers, Target
from cdprecorder.capture.unannounced import Sighting, Sightings, stand_in_key
from cdprecorder.plumbing.cdp import Params
from replay.cassette.blocks import MAX_BODY_BYTES
from replay.cassette.records import (
    Gap,
    RequestEnded,
    RequestSent,
    RequestWithheld,
)
from replay.text.urls import origin_of
from replay.trial.requests import READ_METHODS

# Durable messages keep a body after its page has navigated away.
ENABLE_NETWORK = {
    "maxTotalBufferSize": 256 << 20,
    "maxResourceBufferSize": MAX_BODY_BYTES + (1 << 20),
    "maxPostDataSize": 64 << 10,
    "enableDurableMessages": True,
}
_RECORDED_SCHEMES = ("http", "ws", "file:", "blob:")
_WITHOUT_A_BODY = ("Preflight", "WebSocket")
_AWAITED = ("Fetch", "XHR")
_UNREAD_SECONDS = 0.25
_REMEMBERED = 2000  # finished requests, whose wire headers may still arrive


class NetworkTracker:
    def __init__(self, writer: Sink, frames: FrameTracker, stacks: Stacks, guard: Blocker | None) -> None:
        self._guard = guard
        self._writer, self._frames, self._stacks = writer, frames, stacks
        self.bodies = BodyFetcher(writer)
        self._kept = RequestBodies(writer, self.bodies)
        self.served = self._kept.served
        self.open: dict[str, Exchange] = {}
        self._done: OrderedDict[str, Exchange] = OrderedDict()
        self.sightings = Sightings()
        self._withheld: set[str] = set()
        self._a_worker_wrote = False
        self._before_the_steps: set[tuple[str, str]] = set()  # methods and addresses
        self.events: Handlers = {
            "Network.requestWillBeSent": self.sent,
            "Network.requestWillBeSentExtraInfo": self._wire_request,
            "Network.responseReceived": self._responded,
            "Network.responseReceivedExtraInfo": self._wire_response,
            "Network.requestServedFromCache": self._remembered,
            "Network.dataReceived": self._data,
            "Network.loadingFinished": self._finished,
            "Network.loadingFailed": self._failed,
        }

    def saw_leaving(self, sighting: Sighting) -> None:
        self.sightings.add(sighting)
        self._kept.saw_leaving(sighting.paused)

    def withheld(self, key: str) -> None:
        """The client has answered this request itself. Chrome may not have told us of it yet."""
        self._withheld.add(key)

    def record_unannounced(self, now: float) -> None:
        for sighting in self.sightings.overdue(now):
            if "redirectedRequestId" not in sighting.paused and "networkId" not in sighting.paused:
                self._close_stand_in(sighting.key)
            self._record_sighting(sighting, sighting.key)

    def _close_stand_in(self, key: str) -> None:
        """Make room for another request to the same address."""
        if key in self.open:
            self._close(key, unfinished=True)
        self._done.pop(key, None)

    def _record_sighting(self, sighting: Sighting, key: str) -> None:
        paused = sighting.paused
        event = {"requestId": key, "request": paused["request"], "frameId": paused["frameId"]}
        if "redirectedRequestId" in paused and key in self.open:
            event["redirectResponse"] = {}
        self._start(sighting.target, {**event, "type": paused["resourceType"]}, sighting.at)

    def about_to_finish(self, tab: str | None) -> bool:
        """Chrome finishes a response that the page has not read only after a delay of its own."""
        recent = self._writer.now() - _UNREAD_SECONDS
        return any(
            exchange.last_heard > recent and tab in (None, exchange.target.tab)
            for exchange in self.open.values()
        )

    def unanswered(self, targets: list[Target]) -> Iterator[Exchange]:
        """Requests that a step may have made, and whose answer a script may be waiting to act on."""
        for each in self.open.values():
            if each.type in _AWAITED and each.status is None and each.target in targets:
                is_late = each.sent >= self._stacks.first_step
                if is_late and ((each.stack and each.stack.call) or not each.is_the_pages_habit):
                    yield each

    def wrap_up(self, tab: str | None) -> None:
        """Keep what there is of the requests that are still open."""
        if tab is None:
            self.record_unannounced(math.inf)
        for key, exchange in list(self.open.items()):
            if tab in (None, exchange.target.tab):
                self._close(key, unfinished=True)

    def sent(self, target: Target, params: Params) -> None:
        now, key, request = self._writer.now(), params["requestId"], params["request"]
        if target.assets_being_read and not request.get("headers"):
            # Chrome is reading its own cache, for us.
            self._done[key] = self.open.pop(key, Exchange(target, now))
            return
        self._take_over_stand_in(target, params, request["url"])
        if "redirectResponse" in params and not self._exchange(target, key).hops:
            self._record_waiting(params, request["url"], unless=request["url"])
        self.sightings.announced(now, key, request)
        self._start(target, params, now)

    def _start(self, target: Target, params: Params, at: float) -> None:
        request, key = params["request"], params["requestId"]
        exchange = self._exchange(target, key)
        earlier = exchange.hops[-1] if exchange.hops else None
        if "redirectResponse" in params:
            if earlier:
                if response := params["redirectResponse"]:
                    self._writer.write(response_record(earlier, response))
                self._mark_if_withheld(key, earlier)
                self._writer.write(RequestEnded(request=earlier))
            if not params.get("redirectHasExtraInfo", True):
                exchange.skip_wire_headers()
        elif earlier:
            return
        if not request["url"].startswith(_RECORDED_SCHEMES):
            self.open.pop(key, None)
            return
        number = self._writer.next_number(RequestSent)
        exchange.hops.append(number)
        exchange.method = request["method"]
        exchange.url, exchange.type = request["url"], params.get("type", "Other")
        exchange.bodiless = request["method"] == "HEAD" or exchange.type in _WITHOUT_A_BODY
        frame = params.get("frameId", "")
        if not earlier:  # a redirect belongs with the request that it answers
            address = exchange.method, exchange.url.partition("?")[0]
            if at < self._stacks.first_step:
                self._before_the_steps.add(address)
            exchange.sent, exchange.is_the_pages_habit = at, address in self._before_the_steps
            exchange.trace = params.get("initiator", {}).get("stack")
            exchange.stack = self._stacks.read(exchange.trace, params.get("wallTime", 0) * 1000)
            if exchange.method not in READ_METHODS:
                self._pair_across_a_worker(exchange)
        self._writer.write(
            RequestSent(
                at=at,
                number=number,
                method=request["method"],
                url=request["url"] + (request.get("urlFragment", "") if exchange.type == "Document" else ""),
                type=exchange.type,
                tab=target.tab,
                frame=frame,
                origin=self._frames.origin(frame)
                or origin_of(target.url)
                or origin_of(params.get("documentURL", "")),
                headers=header_list(request.get("headers")),
                redirected_from=earlier,
                stack=exchange.stack,
            )
        )
        if request.get("hasPostData"):
            self._kept.keep_sent(target, key, number, request)
        self._pair_wire_headers(exchange)

    def _pair_across_a_worker(self, exchange: Exchange) -> None:
        """A page's request, and the same one as a service worker passes it on. Either may be told first."""
        by_worker = exchange.target.type == "service_worker"
        self._a_worker_wrote |= by_worker
        for other in self.open.values() if self._a_worker_wrote else ():
            alike = (other.method, other.url) == (exchange.method, exchange.url)
            if (
                alike
                and not (other.twin or other.status)
                and by_worker != (other.target.type == "service_worker")
            ):
                exchange.twin, other.twin = other, exchange
                if by_worker:  # only the page's stack says whose work it is
                    exchange.stack = other.stack
                return

    def _mark_if_withheld(self, key: str, number: int) -> None:
        if key in self._withheld:
            self._withheld.remove(key)
            self._writer.write(RequestWithheld(request=number))

    def _exchange(self, target: Target, key: str) -> Exchange:
        if key not in self.open and key not in self._done:
            self.open[key] = Exchange(target, self._writer.now())
        return self.open.get(key) or self._done[key]

    def _wire_request(self, target: Target, params: Params) -> None:
        exchange = self._exchange(target, params["requestId"])
        exchange.wire_requests.append(params)
        self._pair_wire_headers(exchange)

    def _wire_response(self, target: Target, params: Params) -> None:
        exchange = self._exchange(target, params["requestId"])
        exchange.wire_responses.append(params)
        self._pair_wire_headers(exchange)

    def _pair_wire_headers(self, exchange: Exchange) -> None:
        for record in exchange.take_wire_headers():
            self._writer.write(record)

    def _responded(self, target: Target, params: Params) -> None:
        key, response = params["requestId"], params["response"]
        if key not in self._done and not self._exchange(target, key).hops:
            self._announce_late(target, params)
        if not (exchange := self.open.get(key)):
            return
        exchange.target, exchange.mime = target, response.get("mimeType", "")
        exchange.last_heard, exchange.status = self._writer.now(), response["status"]
        exchange.bodiless = exchange.bodiless or response["status"] in (204, 205)
        self._writer.write(response_record(exchange.hops[-1], response))
        self._kept.follow(exchange, key, response)
        self._stacks.answered(exchange.trace, exchange.stack, exchange.last_heard)

    def _take_over_stand_in(self, target: Target, params: Params, url: str) -> None:
        """Chrome tells, late, of a request that we have recorded from seeing it leave."""
        stand_in = stand_in_key(params, url)
        earlier = self.open.get(stand_in)
        if (
            earlier
            and earlier.url == url
            and not (exchange := self._exchange(target, params["requestId"])).hops
        ):
            exchange.hops, exchange.type = self.open.pop(stand_in).hops, earlier.type
            exchange.method, exchange.url = earlier.method, earlier.url
            self._pair_wire_headers(exchange)

    def _record_waiting(self, params: Params, url: str, unless: str = "") -> None:
        for sighting in self.sightings.matching(params["requestId"], stand_in_key(params, url)):
            if sighting.paused["request"]["url"] != unless:
                self._record_sighting(sighting, params["requestId"])

    def _announce_late(self, target: Target, params: Params) -> None:
        """A response has come to a request that Chrome never announced."""
        key, url, now = params["requestId"], params["response"]["url"], self._writer.now()
        self._take_over_stand_in(target, params, url)
        self._record_waiting(params, url)
        if self._exchange(target, key).hops:
            return
        if target.was_running:  # it was sent before the recording began
            self._done[key] = self.open.pop(key)
            return
        self._start(target, {**params, "request": {"url": url, "method": "GET"}}, now)
        if url != target.url and url.startswith("http"):  # only a worker's own script is sure to be a GET
            reason = "a request went out unseen, so its method is not known"
            self._writer.missed(["network"], reason, target.tab)

    def _remembered(self, _: Target, params: Params) -> None:
        if exchange := self.open.get(params["requestId"]):
            exchange.from_memory = True

    def _data(self, _: Target, params: Params) -> None:
        if exchange := self.open.get(params["requestId"]):
            self._kept.received(exchange, params)

    def _finished(self, target: Target, params: Params) -> None:
        if exchange := self.open.get(params["requestId"]):
            exchange.target = target  # a frame's document ends in that frame's own process
            self._close(params["requestId"])

    def _failed(self, _: Target, params: Params) -> None:
        blocked = "blockedReason" in params or "BLOCKED_BY_CLIENT" in params["errorText"]
        self.close_with(params["requestId"], params["errorText"], blocked=blocked)

    def close_with(self, key: str, error: str | None, *, blocked: bool = False) -> None:
        if key in self.open:
            self._close(key, error=error, blocked=blocked)

    def _close(
        self, key: str, *, error: str | None = None, blocked: bool = False, unfinished: bool = False
    ) -> None:
        exchange = self._done[key] = self.open.pop(key)
        if len(self._done) > _REMEMBERED:
            self._done.popitem(last=False)
        if not exchange.hops:
            if exchange.wire_requests:
                reason, at = "a request went out that Chrome did not announce", exchange.last_heard
                self._writer.write(
                    Gap(at=at, until=at, subjects=["network"], reason=reason, tab=exchange.target.tab)
                )
            return
        number = exchange.hops[-1]
        self._stacks.answered(exchange.trace, exchange.stack, self._writer.now())
        exchange.trace = None
        if exchange.is_a_write_that_a_worker_answered:
            self.withheld(key)
        self._mark_if_withheld(key, number)
        if self._guard and self._guard.stopped_request(exchange.method, exchange.url, failed=bool(error)):
            blocked, exchange.mime = True, None  # any response was the guard's
        ended = RequestEnded(
            at=self._writer.now(), request=number, error=error, blocked=blocked, unfinished=unfinished
        )
        self._kept.keep_received(exchange, key, ended)
