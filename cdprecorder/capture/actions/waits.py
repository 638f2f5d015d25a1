"""An action that times out sends no input, so it is no step. What shows is Playwright's tries, each of which fails."""

import json
import re
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from cdprecorder.capture.sink import Sink
from replay.cassette.records import ActionKind, GaveUp, Obstacle

# A part of a selector. Newer releases write their arguments into the script.
_SELECTOR_PART = re.compile(r'"source",(?:"v":)?("(?:[^"\\]|\\.)*")')
_LONGEST_TRY = 20_000  # bytes; the bundle that defines these scripts is far longer
# Focusing, choosing and scrolling are parts of a try, and a dialog can interrupt one.
_MOVES_ON: tuple[ActionKind, ...] = ("click", "drag", "type", "press", "hover", "navigate", "script")


class _Stage(NamedTuple):
    script: bytes
    failure: bytes  # in the reply
    obstacle: Obstacle


# A script that only waits for an element, or reads it, is none of these.
_FINDING = _Stage(b"success: !!element", b"--playwright--no--result", "missing")
_STAGES = (
    _FINDING,
    _Stage(b".checkElementStates(", b'"missingState"', "not ready"),
    _Stage(b".setupHitTargetInterceptor(", b'"type":"string"', "covered"),
)


def _selector_in(params: bytes) -> str:
    try:
        text = params.decode() + json.loads(params)["functionDeclaration"]
        return " >> ".join(map(json.loads, _SELECTOR_PART.findall(text)))
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""


@dataclass
class _Wait:
    record: GaveUp
    failing: set[_Stage] = field(default_factory=set)  # those whose last try failed
    unanswered: dict[Hashable, _Stage] = field(default_factory=dict)


class WaitTracker:
    def __init__(self, writer: Sink) -> None:
        self._writer = writer
        self._open: dict[str, _Wait] = {}  # by tab

    def sent(self, tab: str, command: Hashable, params: memoryview, at: float) -> None:
        text = bytes(params) if len(params) <= _LONGEST_TRY else b""
        if not (stage := next((each for each in _STAGES if each.script in text), None)):
            return
        if stage is _FINDING:
            selector = _selector_in(text)
            if tab in self._open and self._open[tab].record.target != selector:
                self._close(tab)
            self._open.setdefault(tab, _Wait(GaveUp(at=at, tab=tab, target=selector, until=at)))
        if wait := self._open.get(tab):
            wait.record.until, wait.unanswered[command] = at, stage

    def answered(self, command: Hashable, reply: bytes) -> None:
        for wait in self._open.values():
            if stage := wait.unanswered.pop(command, None):
                (wait.failing.add if stage.failure in reply else wait.failing.discard)(stage)

    def moved(self, tab: str, kind: ActionKind) -> None:
        if kind in _MOVES_ON and tab in self._open:
            self._close(tab)

    def finish(self) -> None:
        for tab in list(self._open):
            self._close(tab)

    def _close(self, tab: str) -> None:
        wait = self._open.pop(tab)
        stopped_at = wait.failing or set(wait.unanswered.values())
        if stage := next((each for each in _STAGES if each in stopped_at), None):
            wait.record.obstacle = stage.obstacle
            self._writer.write(wait.record)
