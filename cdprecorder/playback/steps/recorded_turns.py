"""What a recording's turns say of the timers and frames of one kind."""

import bisect
from collections import defaultdict
from typing import NamedTuple

from replay.cassette.records import TurnsTaken
from replay.trial.trial import Trial


class _Turn(NamedTuple):
    at: float
    asked: float
    state: str
    loops: bool  # one of its own kind asked for it


class RecordedTurns:
    def __init__(self, trial: Trial) -> None:
        turns = {
            (each.document, turn.number): turn for each in trial.records(TurnsTaken) for turn in each.turns
        }
        self._by_key: dict[int, list[_Turn]] = defaultdict(list)
        for (document, _), turn in turns.items():
            if parent := turns.get((document, turn.parent)):
                key = abs(turn.key)  # an interval's later turns have the negative
                self._by_key[key].append(_Turn(turn.at, parent.at, turn.state, abs(parent.key) == key))
        for each in self._by_key.values():
            each.sort()

    def had_finished(self, key: int, since: float, moment: float) -> bool | None:
        """Whether those since then had run by `moment`, or None if the turns leave it open.

        Two timers can share a key, and one that was cancelled may have been set again outside any turn.
        """
        turns = self._by_key.get(abs(key), [])
        turns = turns[bisect.bisect_left(turns, since, key=lambda each: each.at) :]
        ran = any(each.state == "ran" and each.at < moment for each in turns)
        left = [
            each for each in turns if each.asked < moment and (each.at >= moment or each.state == "waiting")
        ]
        if any(each.loops for each in left):
            return False
        return None if ran == bool(left) else ran
