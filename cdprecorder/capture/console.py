"""Console messages and uncaught errors."""

from cdprecorder.capture.remote_objects import describe, describe_exception
from cdprecorder.capture.stacks import page_frame
from cdprecorder.capture.target import Handlers, Target
from cdprecorder.cdp import Params
from replay.cassette.records import ConsoleMessage
from replay.cassette.writer import CassetteWriter


class ConsoleTracker:
    def __init__(self, writer: CassetteWriter) -> None:
        self._writer = writer
        self.events: Handlers = {
            "Runtime.consoleAPICalled": self._logged,
            "Runtime.exceptionThrown": self._thrown,
        }

    def _logged(self, target: Target, params: Params) -> None:
        text = " ".join(map(describe, params["args"]))
        self._write(target, params["type"], text, page_frame(params.get("stackTrace")))

    def _thrown(self, target: Target, params: Params) -> None:
        details = params["exceptionDetails"]
        self._write(
            target, "exception", describe_exception(details), page_frame(details.get("stackTrace")) or details
        )

    def _write(self, target: Target, level: str, text: str, place: Params | None) -> None:
        if target.answering:
            self._writer.write(
                ConsoleMessage(
                    number=self._writer.next_number(ConsoleMessage),
                    level=level,
                    text=text,
                    tab=target.tab,
                    url=place.get("url", "") if place else "",
                    line=place["lineNumber"] + 1 if place else None,
                )
            )
