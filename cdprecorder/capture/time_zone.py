"""The browser's time zone, which need not be that of the machine that records."""

from cdprecorder.capture.sink import Sink
from cdprecorder.capture.target import Target
from cdprecorder.plumbing.cdp import Params
from replay.cassette.records import TimeZoneSeen

_ASK = "globalThis.Temporal?.Now.timeZoneId() ?? Intl.DateTimeFormat().resolvedOptions().timeZone"


class TimeZoneTracker:
    def __init__(self, writer: Sink) -> None:
        self._writer, self._is_asked = writer, False

    def ask(self, target: Target) -> None:
        """Only the first tab is asked."""
        if not self._is_asked:
            self._is_asked = True
            target.evaluate(_ASK, then=self._answered)

    def _answered(self, reply: Params | None) -> None:
        if isinstance(zone := (reply or {}).get("result", {}).get("value"), str):
            self._writer.write(TimeZoneSeen(zone=zone))
