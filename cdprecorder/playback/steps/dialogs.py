"""Answering dialogs as the agent did. The step that opens one does not end until it is answered."""

from collections import deque
from collections.abc import Sequence

from cdprecorder.capture.actions.moves import read_move
from cdprecorder.capture.target import Target
from cdprecorder.playback.steps.errors import Stuck
from cdprecorder.playback.steps.gist import gist_of
from cdprecorder.playback.values import Translator
from cdprecorder.plumbing.cdp import Params
from cdprecorder.recording.driver import Driver
from replay.cassette.placeholders import could_have_been, is_redacted
from replay.cassette.records import Action
from replay.text.urls import origin_of

_METHOD = "Page.handleJavaScriptDialog"


class Dialogs:
    def __init__(self, driver: Driver, recorded: Sequence[Action], translator: Translator) -> None:
        self._driver, self._translator = driver, translator
        self.to_come = deque(recorded)
        self.unexpected: str | None = None
        driver.capture.listen("Page.javascriptDialogOpening", self._opened)

    def _opened(self, target: Target, dialog: Params) -> None:
        if not self.to_come or (dialog["type"] == "beforeunload" != self.to_come[0].target):
            self._driver.answer_dialog(target, dialog)
            return
        if not self._is(self.to_come[0], dialog):
            self._refuse(target, f'the page opened the {dialog["type"]} "{dialog["message"]}" instead')
            return
        action, capture = self.to_come[0], self._driver.capture
        answer: Params = {"accept": action.text == "accept"}
        if isinstance(action.arguments, dict) and action.arguments:
            try:
                typed = next(iter(action.arguments.values()))
                answer["promptText"] = str(self._translator.give(typed, origin_of(dialog["url"])))
            except Stuck as stuck:
                self._refuse(target, stuck.reason)
                return
        self.to_come.popleft()
        made = read_move(_METHOD, answer)
        draft = made and capture.actions.moved(target.tab, _METHOD, made, capture.writer.now(), answer)
        target.post(_METHOD, answer, lambda _: capture.actions.answered(draft) if draft else None)

    def _refuse(self, target: Target, reason: str) -> None:
        self.unexpected = reason
        target.post(_METHOD, {"accept": False}, None)

    def _is(self, action: Action, dialog: Params) -> bool:
        """An alert asks nothing, so its words do not matter."""
        if not action.target or action.target == dialog["type"] == "alert":
            return True
        then, now = self._translator.carry(action.name), dialog["message"]
        return action.target == dialog["type"] and (
            gist_of(then) == gist_of(now) or (is_redacted(then) and could_have_been(then, now))
        )
