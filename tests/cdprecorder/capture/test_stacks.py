"""Which wait a function's code goes on from, when Chrome's stack does not say."""

import pytest

from cdprecorder.capture.browser_clock import BrowserClock
from cdprecorder.capture.stacks import Stacks
from replay.cassette.records import Stack

NAMELESS = {
    "callFrames": [{"scriptId": "7", "url": "http://site.test/all.js", "lineNumber": 0, "columnNumber": 0}]
}
SLEPT = {"callFrames": [{"functionName": "cdprecorder_timer_1000"}], "parent": NAMELESS}


@pytest.mark.parametrize(
    ("answered", "rested", "began"),
    [(True, True, 1.9), (True, False, 1), (False, True, 1), (False, False, 1)],
)
def test_a_timer_that_has_rested_gives_way_to_a_response(answered, rested, began):
    stacks = Stacks(BrowserClock(lambda: 2))
    stacks.step_begins(1)
    if answered:
        stacks.answered(NAMELESS, Stack(began=1.9), 1.99)
    stacks.reports["woke"]("tab", {"stackTrace": SLEPT, "time": 2000, "set": 1000})
    if rested:
        stacks.reports["rested"]("tab", {})
    assert stacks.read(NAMELESS, 2000).began == began
