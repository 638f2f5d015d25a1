"""When a document's timers and animation frames ran, and what its clocks told them."""

import bisect
from typing import NamedTuple

import msgspec

from cdprecorder.capture.browser_clock import BrowserClock
from cdprecorder.capture.sink import Sink
from cdprecorder.capture.target import Handlers, Target
from cdprecorder.plumbing.cdp import Params
from replay.cassette.records import Turn, TurnsTaken

_OWN_REPORT_MILLISECONDS = 50  # a turn's changes to the page are reported this soon after it
_INSTANT = 1e-6


class _Heard(NamedTuple):
    milliseconds: float  # the browser's time
    arrived: float
    written: float


class TurnTracker:
    def __init__(self, writer: Sink, clock: BrowserClock) -> None:
        self._writer, self._clock = writer, clock
        self._documents: dict[tuple[str, float], int] = {}
        self._heard: dict[str, list[_Heard]] = {}  # by target
        self.reports: Handlers = {"turns": self._taken}

    def heard(self, target: Target, milliseconds: float, arrived: float) -> None:
        """Of a change or an input. These are dated by their arrival, and turns must keep their place among them."""
        self._heard.setdefault(target.id, []).append(_Heard(milliseconds, arrived, self._writer.now()))

    def _taken(self, target: Target, report: Params) -> None:
        self._clock.heard(report["time"])
        document = self._documents.setdefault((target.id, report["document"]), len(self._documents))
        turns = msgspec.convert(report["turns"], list[Turn])
        for turn in turns:
            turn.at = self._placed(target, turn.at) if turn.parent else self._clock.ours(turn.at)
        self._writer.write(TurnsTaken(document=document, turns=turns))

    def _placed(self, target: Target, milliseconds: float) -> float:
        heard = self._heard.get(target.id, [])
        place = bisect.bisect_left(heard, milliseconds, key=lambda each: each.milliseconds)
        least = heard[place - 1].written + _INSTANT if place else 0
        if place < len(heard) and heard[place].milliseconds < milliseconds + _OWN_REPORT_MILLISECONDS:
            return heard[place].arrived - _INSTANT
        return max(least, self._clock.ours(milliseconds))
