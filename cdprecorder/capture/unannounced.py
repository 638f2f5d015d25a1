"""Requests that were seen leaving the browser, and are recorded from that unless their page announces them."""

from collections import OrderedDict
from collections.abc import Iterator
from typing import NamedTuple

from cdprecorder.capture.target import Target
from cdprecorder.plumbing.cdp import Params

# How long a page gets to announce a request that we have seen leave.
_ANNOUNCE_SECONDS = 0.45
_REMEMBERED = 2000


def stand_in_key(event: Params, url: str) -> str:
    """What a request is known by while Chrome's id for it is not. A document's redirects share one."""
    return str(event.get("frameId")) if event.get("resourceType", event.get("type")) == "Document" else url


class Sighting(NamedTuple):
    at: float
    target: Target
    paused: Params  # the `Fetch.requestPaused` event

    @property
    def key(self) -> str:
        return str(self.paused.get("networkId") or stand_in_key(self.paused, self.paused["request"]["url"]))


class Sightings:
    def __init__(self) -> None:
        self._waiting: list[Sighting] = []
        self._announced: OrderedDict[tuple[str, ...], float] = OrderedDict()

    def add(self, sighting: Sighting) -> None:
        self._waiting.append(sighting)

    def announced(self, at: float, key: str, request: Params) -> None:
        for identity in ((key,), (request["method"], request["url"])):
            self._announced[identity] = at
            self._announced.move_to_end(identity)
        while len(self._announced) > 2 * _REMEMBERED:
            self._announced.popitem(last=False)

    def any_unannounced(self) -> bool:
        return not all(map(self._was_announced, self._waiting))

    def overdue(self, now: float) -> Iterator[Sighting]:
        return self._take([each for each in self._waiting if each.at <= now - _ANNOUNCE_SECONDS])

    def matching(self, *keys: str) -> Iterator[Sighting]:
        return self._take([each for each in self._waiting if each.key in keys])

    def _take(self, taken: list[Sighting]) -> Iterator[Sighting]:
        gone = set(map(id, taken))
        self._waiting = [each for each in self._waiting if id(each) not in gone]
        return (each for each in taken if not self._was_announced(each))

    def _was_announced(self, sighting: Sighting) -> bool:
        if key := sighting.paused.get("networkId"):
            return (key,) in self._announced
        request = sighting.paused["request"]
        announced = self._announced.get((request["method"], request["url"]))
        return announced is not None and announced > sighting.at - 2 * _ANNOUNCE_SECONDS
