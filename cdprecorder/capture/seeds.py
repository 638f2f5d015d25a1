"""The seed that each document and worker took for `Math.random`."""

import re
from collections.abc import Callable

from cdprecorder.capture.sink import Sink
from cdprecorder.capture.target import Handlers, Target
from cdprecorder.plumbing.cdp import Params
from replay.cassette.records import RandomSeeded

_SEED, _PLACE = re.compile(r"[0-9a-f]{32}"), re.compile(r"worker|top(\.-?\d+)*")


class SeedTracker:
    def __init__(self, writer: Sink) -> None:
        self._writer = writer
        self.listeners: list[Callable[[str], None]] = []
        self.reports: Handlers = {"seed": self._seeded}

    def _seeded(self, _: Target, report: Params) -> None:
        # A page can forge a report, and these two fields are not redacted.
        if _SEED.fullmatch(report["seed"]) and _PLACE.fullmatch(report["place"]):
            self._writer.write(
                RandomSeeded(seed=report["seed"], place=report["place"], path=str(report["path"]))
            )
            for listener in self.listeners:
                listener(report["seed"])
