from itertools import count

import pytest

from replay.cassette import records as r
from tests.support.cassettes import TAB, CassetteBuilder
from tests.support.grading import report_on

SITE = "http://localhost:8000"
BEGAN = "2027-01-02T10:00:00+00:00"


def autosave(run, number, text, way):
    stack = r.Stack(timer=True, deferred=True)
    if way == "storage":
        written = {"kind": "storage", "operation": "localStorage.setItem", "target": "cart", "value": text}
        run.add(r.EffectSeen(number=number, tab=TAB, stack=stack, **written))
        return
    url = f"{SITE}/cart?{text}" if way == "query" else f"{SITE}/cart"
    run.add(r.RequestSent(number=number, method="PUT", url=url, type="Fetch", tab=TAB, stack=stack))
    if way == "body":
        run.add(r.Blob(number=number, data=text.encode()), r.RequestDetailed(request=number, body=number))


def recorded(cassette, steps, way="body"):
    """`look` is a call to a read-only tool, `add` one to another tool, and other steps are saved by a timer."""
    run = CassetteBuilder(cassette, time=BEGAN).tool("look", annotations={"readOnly": True})
    calls = count(1)
    for number, step in enumerate(steps.split(), 1):
        run.wait(1)
        if step in ("look", "add"):
            run.call(step).add(r.CallTraced(call=next(calls)))
        elif step == "click":
            run.add(r.Action(number=1, kind="click", tab=TAB))
        else:
            autosave(run, number, step, way)
    return run.end()


@pytest.mark.parametrize("way", ["body", "query", "storage"])
@pytest.mark.parametrize(
    ("steps", "read_only", "no_writes"),
    [
        ("n=0 n=0 look n=0 n=0", "pass", "pass"),
        ("n=0 n=0 look n=1 n=1", "unknown", "unknown"),
        ("n=0 n=0 look n=0 n=1 n=0", "unknown", "unknown"),
        ("n=0 n=0 add n=1 look n=1", "pass", "unknown"),
        ("n=0 n=0 add n=1 look n=2", "unknown", "unknown"),
        ("n=0 n=0 click n=1 look n=1", "pass", "unknown"),
        ("n=0 n=1 look n=2", "pass", "pass"),
        ("at=1798884001 at=1798884001 look at=1798884004", "pass", "pass"),
        ("at=1798884001&n=0 at=1798884002&n=0 look at=1798884004&n=1", "unknown", "unknown"),
    ],
)
def test_a_repeated_write_is_the_pages_own_until_it_changes(cassette, way, steps, read_only, no_writes):
    checks = {"read_only": True}, {"no_effect": {"mutating": True}}
    report = report_on(recorded(cassette, steps, way), *checks)
    assert [check.verdict for check in report.checks] == [read_only, no_writes]
