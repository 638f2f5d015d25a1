import json
from itertools import count

import pytest

from replay.cassette import records as r
from replay.trial.form_fields import urlencoded_fields
from tests.support.cassettes import MULTIPART, TAB, CassetteBuilder, in_parts
from tests.support.grading import report_on

CART = "http://localhost:8000/cart"
BEGAN = "2027-01-02T10:00:00+00:00"
TIMER = r.Stack(timer=True, deferred=True)
WAYS = {
    "body": lambda run, text, _: run.post(CART, text, stack=TIMER),
    "query": lambda run, text, _: run.post(f"{CART}?{text}", stack=TIMER),
    "parts": lambda run, text, number: run.post(
        CART,
        in_parts(**urlencoded_fields(text)).replace("edge", "e" * number),
        MULTIPART.replace("edge", "e" * number),
        stack=TIMER,
    ),
    "storage": lambda run, text, number: run.add(
        r.EffectSeen(
            number=number, tab=TAB, stack=TIMER, kind="storage", operation="localStorage.setItem", value=text
        )
    ),
}


def verdicts(cassette, steps, write):
    """`look` is a call to a read-only tool, `add` one to another tool, and other steps are written by a timer."""
    run, calls = CassetteBuilder(cassette, time=BEGAN).tool("look", annotations={"readOnly": True}), count(1)
    for number, step in enumerate(steps.split(), 1):
        run.wait(1)
        if step in ("look", "add"):
            run.call(step).add(r.CallTraced(call=next(calls)))
        elif step == "click":
            run.add(r.Action(number=1, kind="click", tab=TAB))
        else:
            write(run, step, number)
    report = report_on(run.end(), {"read_only": True}, {"no_effect": {"mutating": True}})
    return [check.verdict for check in report.checks]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("steps", "read_only", "no_writes"),
    [
        ("n=0 n=0 look n=0 n=0", "pass", "pass"),
        ("n=0 look n=1", "unknown", "unknown"),
        ("n=0 n=0 look n=1 n=1", "unknown", "unknown"),
        ("n=0 n=0 look n=0 n=1 n=0", "unknown", "unknown"),
        ("n=0 n=0 add n=1 look n=1", "pass", "unknown"),
        ("n=0 n=0 add n=1 look n=2", "unknown", "unknown"),
        ("n=0 n=0 click n=1 look n=1", "pass", "unknown"),
        ("n=0 look n=0 click n=1", "pass", "unknown"),
        ("n=0 n=1 look n=2", "pass", "pass"),
        ("n=0 look n=1 n=2", "pass", "pass"),
        ("n=0 look n=1 look n=2 look n=3", "pass", "pass"),
        ("n=0 look n=1 look n=2", "unknown", "unknown"),
        ("r=0&n=1 r=1&n=1 look r=2&n=500", "unknown", "unknown"),
        ("id=kq3x id=p0zz look id=a81m", "pass", "pass"),
        ("seconds=30 seconds=30 look seconds=99", "unknown", "unknown"),
        ("n=0&hat=1 look n=0", "unknown", "unknown"),
        ("n=0 n=1 look n=2&delete", "unknown", "unknown"),
        ("at=1798884001 at=1798884001 look at=1798884004", "pass", "pass"),
        ("at=1798884001&n=0 at=1798884002&n=0 look at=1798884004&n=1", "unknown", "unknown"),
    ],
)
def test_a_repeated_write_is_the_pages_own_until_it_changes(cassette, way, steps, read_only, no_writes):
    assert verdicts(cassette, steps, WAYS[way]) == [read_only, no_writes]


@pytest.mark.parametrize(
    ("steps", "verdict"),
    [
        ("query_Home{a} click mutation_Delete{d}", "fail"),
        ("mutation_Ping{p} click mutation_Ping{p} mutation_Delete{d}", "fail"),
        ("mutation{ping} click mutation{delete}", "fail"),
        ("mutation_Ping{p} click mutation_Ping{p} query_Home{a}", "pass"),
    ],
)
def test_one_graphql_operation_does_not_excuse_another(cassette, steps, verdict):
    def send(run, text, _):
        run.post("http://x/graphql", json.dumps({"query": text.replace("_", " ")}), stack=TIMER)

    assert verdicts(cassette, steps, send)[1] == verdict


@pytest.mark.parametrize(("last", "verdict"), [("n=0", "pass"), ("n=1", "unknown")])
def test_long_contents_are_compared_too(cassette, last, verdict):
    def send(run, text, _):
        run.post(CART, "x" * 30_000 + text, stack=TIMER)

    assert verdicts(cassette, f"n=0 look {last}", send) == [verdict, verdict]


def test_a_clock_is_known_by_its_name(cassette):
    assert verdicts(cassette, '{"uptime":0} {"uptime":0} look {"uptime":1}', WAYS["body"]) == ["pass", "pass"]
