"""The moments just before and just after each of the agent's steps."""

import bisect
import math
import sys

from replay.cassette.records import Action, CallStarted, CallTraced, Record
from replay.trial.calls import Call
from replay.trial.tabs import moment_after
from replay.trial.trial import Trial

_MOST_AT_ONCE = 16


class Moments:
    """Gives `moment_after` only a step's neighbours, so that a long run takes linear time."""

    def __init__(self, trial: Trial) -> None:
        self._traces = {trace.call: trace for trace in trial.records(CallTraced)}
        self._starts = sorted((call for call in trial.records(CallStarted) if call.parent is None), key=_time)
        self._actions = [action for action in trial.actions if action.kind != "command"]

    def of_call(self, call: Call) -> tuple[float, float]:
        trace = self._traces.get(call.number)
        return math.nextafter(trace.at if trace else call.started, 0), self._after(call)

    def of_action(self, action: Action) -> tuple[float, float]:
        return math.nextafter(action.at, 0), self._after(Call(0, "", None, action.at))

    def _after(self, call: Call) -> float:
        over = call.started if call.ended is None else call.ended
        first = bisect.bisect_left(self._starts, over, key=_time)
        starts = self._starts[first : first + _MOST_AT_ONCE]
        traces = [self._traces[start.number] for start in starts if start.number in self._traces]
        action = bisect.bisect(self._actions, over, key=_time)
        moment = moment_after(call, [*starts, *traces, *self._actions[action : action + 1]])
        return min(moment, sys.float_info.max)  # JSON has no infinity


def _time(record: Record) -> float:
    return record.at
