"""The dialog that is open in each tab. An answer to `prompt()` may be a password that the page then sends."""

from cdprecorder.capture.sink import Sink
from cdprecorder.capture.target import Handlers, Target
from cdprecorder.plumbing.cdp import Params
from replay.cassette.records import Action
from replay.cassette.redaction.names import asked_for, secrecy_of


class DialogTracker:
    def __init__(self, writer: Sink) -> None:
        self._writer = writer
        self._open: dict[str, Params] = {}  # by tab
        self.events: Handlers = {
            "Page.javascriptDialogOpening": lambda target, params: self.opened(target.tab, params),
            "Page.javascriptDialogClosed": self._closed,
        }

    def opened(self, tab: str, params: Params) -> None:
        self._open[tab] = params

    def is_open(self, tab: str) -> bool:
        return tab in self._open

    def describe(self, action: Action, answer: str | None) -> None:
        """The answer stands under the name of what was asked for, by which the redactor knows it."""
        if dialog := self._open.get(action.tab):
            action.target, action.name = dialog["type"], dialog["message"]
            name = next(filter(secrecy_of, asked_for(dialog["message"])), "answer")
            action.arguments = None if answer is None else {name: answer}

    def _closed(self, target: Target, params: Params) -> None:
        names = asked_for(self._open.pop(target.tab, {}).get("message", ""))
        if params["userInput"]:
            self._writer.learn(dict.fromkeys(names, params["userInput"]))
