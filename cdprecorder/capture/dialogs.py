"""Answers to `prompt()`. They are not recorded, but one may be a password that the page then sends."""

from cdprecorder.capture.target import Handlers, Target
from cdprecorder.cdp import Params
from replay.cassette.redaction.names import asked_for
from replay.cassette.writer import CassetteWriter


class DialogTracker:
    def __init__(self, writer: CassetteWriter) -> None:
        self._writer = writer
        self._questions: dict[str, str] = {}  # by target
        self.events: Handlers = {
            "Page.javascriptDialogOpening": self._opened,
            "Page.javascriptDialogClosed": self._closed,
        }

    def _opened(self, target: Target, params: Params) -> None:
        self._questions[target.id] = params["message"]

    def _closed(self, target: Target, params: Params) -> None:
        names = asked_for(self._questions.pop(target.id, ""))
        if params["userInput"]:
            self._writer.learn(dict.fromkeys(names, params["userInput"]))
