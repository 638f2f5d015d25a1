"""The keys of one action. None is stored before the page has said which field it reached: it may be a password's."""

import math
from typing import NamedTuple

from cdprecorder.capture.actions.moves import Move
from replay.cassette.placeholders import OMITTED

# The page's report comes over another connection than the agent's reply, so it can trail that reply.
REPORT_SECONDS = 0.25


class _Typed(NamedTuple):
    at: float
    strokes: int
    text: str  # all of it so far


class Strokes:
    """A stroke is a key going down, or text that comes without one. The page reports each once."""

    def __init__(self) -> None:
        self.pipelined = (
            False  # the client did not wait for replies, so times say nothing of what has arrived
        )
        self.has_keys = False
        self._typed: list[_Typed] = []
        self._sent = 0
        self._lacks_its_text = False  # the last key's comes in a command of its own
        self._heard: list[float] = []
        self._reported = -math.inf

    @property
    def is_typing(self) -> bool:
        return bool(self._typed)

    @property
    def text(self) -> str:
        return self._typed[-1].text if self._typed else ""

    @property
    def awaited(self) -> bool:
        return len(self._heard) < self._sent

    def add(self, move: Move) -> None:
        text = move.action.text
        self.has_keys |= move.is_key_down
        self._sent += move.is_key_down or (bool(text) and not self._lacks_its_text)
        self._lacks_its_text = move.is_key_down and not text
        if move.part == "text" or (move.part == "erase" and self._typed):
            whole = self.text + text if move.part == "text" else self.text[:-1]
            self._typed.append(_Typed(move.action.at, self._sent, whole))

    def reported(self, at: float, now: float, *, is_stroke: bool) -> None:
        self._reported = at
        self._heard += [now] * is_stroke

    def confirmed(self, now: float) -> str:
        """`now` is infinite once the page has said all that it will."""
        settled, over = now - REPORT_SECONDS, now == math.inf
        if self.pipelined:
            heard = sum(at <= settled for at in self._heard)
            known = [each for each in self._typed if each.strokes <= heard]
        else:
            latest = math.inf if over and self._reported >= 0 else min(self._reported, settled)
            known = [each for each in self._typed if each.at <= latest]
        is_cut = not known or (over and len(known) < len(self._typed))
        return (known[-1].text if known else "") + OMITTED * is_cut

    def may_confirm_more(self, now: float) -> bool:
        latest = max([each.at for each in self._typed[-1:]] + self._heard[-1:], default=-math.inf)
        return self.is_typing and now - latest <= REPORT_SECONDS
