"""An action that times out sends no input, so it is no step. What shows is Playwright trying again and again."""

import json
import re
from dataclasses import dataclass

from cdprecorder.capture.sink import Sink
from replay.cassette.records import ActionKind, GaveUp

# A part of a selector. Newer releases write their arguments into the script.
_SELECTOR_PART = re.compile(r'"source",(?:"v":)?("(?:[^"\\]|\\.)*")')
_FOR_AN_ACTION = b"locator resolved to"
_CHECKS_THE_ELEMENT = b"checkElementStates"
_LONGEST_TRY = 20_000  # bytes; the bundle that defines these is far longer
_FEWEST_TRIES = 4
_DONE: tuple[ActionKind, ...] = ("click", "drag", "type", "press", "select", "upload", "hover", "focus")


def _selector_in(params: bytes) -> str:
    if b"source" not in params or b"querySelector" not in params:
        return ""
    try:
        text = params.decode() + json.loads(params)["functionDeclaration"]
        return " >> ".join(map(json.loads, _SELECTOR_PART.findall(text)))
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""


@dataclass
class _Wait:
    record: GaveUp
    tries: int = 0


class WaitTracker:
    def __init__(self, writer: Sink) -> None:
        self._writer = writer
        self._open: dict[str, _Wait] = {}  # by tab

    def looked(self, tab: str, params: memoryview, at: float) -> None:
        text = bytes(params) if len(params) <= _LONGEST_TRY else b""
        if selector := _selector_in(text):
            if tab in self._open and self._open[tab].record.target != selector:
                self._give_up(tab)
            if _FOR_AN_ACTION not in text:
                return
            self._open.setdefault(tab, _Wait(GaveUp(at=at, tab=tab, target=selector, until=at)))
        if (selector or _CHECKS_THE_ELEMENT in text) and (wait := self._open.get(tab)):
            wait.tries += 1
            wait.record.until = at

    def moved(self, tab: str, kind: ActionKind) -> None:
        if kind in _DONE:
            self._open.pop(tab, None)
        elif kind != "scroll" and tab in self._open:  # scrolling is part of each try
            self._give_up(tab)

    def finish(self) -> None:
        for tab in list(self._open):
            self._give_up(tab)

    def _give_up(self, tab: str) -> None:
        if (wait := self._open.pop(tab)).tries >= _FEWEST_TRIES:
            self._writer.write(wait.record)
