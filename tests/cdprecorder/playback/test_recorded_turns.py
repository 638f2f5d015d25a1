from types import SimpleNamespace

import pytest

from cdprecorder.playback.steps.recorded_turns import RecordedTurns
from replay.cassette.records import Turn, TurnsTaken

CLICK, TIMER = 7, 640


@pytest.mark.parametrize(
    ("turns", "finished"),
    [
        pytest.param([], None, id="none"),
        pytest.param([(1, "ran", 2)], True, id="ran"),
        pytest.param([(1, "ran", 6)], False, id="ran after the step"),
        pytest.param([(1, "waiting", 4)], False, id="never ran"),
        pytest.param([(1, "cancelled", 2), (1, "ran", 3)], True, id="a debounce"),
        pytest.param([(1, "cancelled", 2)], None, id="perhaps set again outside a turn"),
        pytest.param([(1, "ran", 2), (1, "ran", 6)], None, id="two with one key"),
        pytest.param([(1, "ran", 2), (2, "ran", 3)], True, id="a loop that ended"),
        pytest.param([(1, "ran", 2), (2, "ran", 6)], False, id="a poller"),
    ],
)
def test_what_turns_say_of_a_timer_before_a_step(turns, finished):
    timers = [
        Turn(number, parent, TIMER, state, at, [], []) for number, (parent, state, at) in enumerate(turns, 2)
    ]
    taken = TurnsTaken(document=0, turns=[Turn(1, 0, CLICK, "ran", 1, [], []), *timers])
    trial = SimpleNamespace(records=lambda _: [taken])
    assert RecordedTurns(trial).had_finished(TIMER, since=1, moment=5) is finished
