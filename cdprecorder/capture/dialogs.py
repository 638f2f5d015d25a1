"""Answers to `prompt()`. They are not recorded, but one may be a password that the page then sends."""

from cdprecorder.capture.target import Handlers, Target
from cdprecorder.cdp import Params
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
        words = self._questions.pop(target.id, "").split()
        # Any word of the question, or pair of words, may be the answer's name.
        names = (" ".join(words[at : at + length]) for at in range(len(words)) for length in (1, 2))
        if params["userInput"]:
            self._writer.learn(dict.fromkeys(names, params["userInput"]))
