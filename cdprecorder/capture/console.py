"""Console messages and uncaught errors."""

from cdprecorder.capture.logged_objects import LoggedObjects
from cdprecorder.capture.remote_objects import describe, describe_exception
from cdprecorder.capture.sink import Sink
from cdprecorder.capture.stacks import Stacks, page_frame
from cdprecorder.capture.target import Handlers, Target
from cdprecorder.plumbing.cdp import Params
from replay.cassette.records import ConsoleMessage


class ConsoleTracker:
    def __init__(self, writer: Sink, stacks: Stacks) -> None:
        self._writer, self._stacks = writer, stacks
        self._objects = LoggedObjects(writer)
        self.events: Handlers = {
            "Runtime.consoleAPICalled": self._logged,
            "Runtime.exceptionThrown": self._thrown,
        }

    def _logged(self, target: Target, params: Params) -> None:
        text = " ".join(map(describe, params["args"]))
        if number := self._write(target, params["type"], text, params, params.get("timestamp")):
            self._objects.read(target, number, params["args"])

    def _thrown(self, target: Target, params: Params) -> None:
        details = params["exceptionDetails"]
        self._write(target, "exception", describe_exception(details), details, params.get("timestamp"))

    def _write(self, target: Target, level: str, text: str, told: Params, time: float | None) -> int:
        """Gives its number, or 0 for one from before the recording."""
        trace = told.get("stackTrace")
        place = page_frame(trace) or (told if "lineNumber" in told else None)
        number = self._writer.next_number(ConsoleMessage) if target.answering else 0
        if number:
            self._writer.write(
                ConsoleMessage(
                    number=number,
                    level=level,
                    text=text,
                    tab=target.tab,
                    url=place.get("url", "") if place else "",
                    line=place["lineNumber"] + 1 if place else None,
                    stack=self._stacks.read(trace, time),
                )
            )
        return number
