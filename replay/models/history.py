"""Telling what a request says for the first time from what it repeats."""

import hashlib
import json
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from replay.cassette.records import Role
from replay.models.wire_format import Turn


class Fingerprint(NamedTuple):
    role: Role
    parts: tuple[bytes, ...]  # the text and each call apart: a reply can come back as several items


def fingerprint(turn: Turn) -> Fingerprint:
    """Blind to what agents change in their history: spacing, call ids, attachments, old tool results."""
    text = f"result of {turn.answers}" if turn.answers else "".join(turn.text.split())
    parts = [json.dumps([call["name"], call["input"]], sort_keys=True) for call in turn.tool_calls]
    if text or not parts:
        parts.append(text)
    digests = (hashlib.sha256(f"{turn.role} {part}".encode(errors="replace")).digest() for part in parts)
    return Fingerprint(turn.role, tuple(digests))


class History:
    """Counting alone would miss a second "yes" once the first has been dropped from the history.

    So what follows the model's last turn is counted afresh for each such turn.
    """

    def __init__(self) -> None:
        self._said: Counter[bytes] = Counter()
        self._said_after: Counter[tuple[Hashable, bytes]] = Counter()
        self._answered: set[Fingerprint] = set()
        self._replies = 0

    def requested(self, turns: Sequence[Fingerprint], continues: str | None = None) -> list[int]:
        """The positions of the new turns. `continues` names history that the server holds."""
        last_reply = max((at for at, turn in enumerate(turns) if turn.role == "assistant"), default=-1)
        after: Hashable = (continues, self._replies) if continues else None
        here: Counter[bytes] = Counter()
        here_after: Counter[bytes] = Counter()
        new = []
        for position, turn in enumerate(turns):
            here.update(turn.parts)
            is_new = any(here[part] > self._said[part] for part in turn.parts)
            if position > last_reply and turn.role != "system":
                here_after.update(turn.parts)
                if after is None:
                    # A fresh conversation that opens as an earlier one did. A retry has had no answer.
                    is_new |= position == len(turns) - 1 and turn in self._answered
                else:
                    is_new = any(here_after[part] > self._said_after[after, part] for part in turn.parts)
                    self._said_after.update((after, part) for part in turn.parts if is_new)
            if is_new:
                new.append(position)
                self._said.update(turn.parts)
                self._answered.discard(turn)
            if position == last_reply:
                after = tuple((part, self._said[part]) for part in turn.parts)
        return new

    def replied(self, to: Fingerprint | None, turns: Sequence[Fingerprint]) -> None:
        """`to` is the request's last turn, or None if the reply was not whole."""
        self._said.update(part for turn in turns for part in turn.parts)
        if to:
            self._replies += 1
            if to.role == "user":
                self._answered.add(to)
