import json

import pytest

from replay.cassette import records as r
from replay.judge.evidence import gather
from tests.support.cassettes import TAB
from tests.support.grading import report_on

STACKS = {"post": r.Stack(), "timer": r.Stack(timer=True, deferred=True), "script": r.Stack(evaluated=True)}


def recorded(run, steps):
    """The agent works between the brackets, and hooks outside them."""
    run.add(r.PhaseChanged(phase="setup")).page("<button>Like</button>")
    for number, step in enumerate(steps.split(), 1):
        if step in "[]":
            run.add(r.PhaseChanged(phase="agent" if step == "[" else "cleanup"))
        elif step == "click":
            run.add(r.Action(number=number, kind="click", tab=TAB))
        else:
            run.post("http://site.test/like", stack=STACKS[step])
    return run.end()


@pytest.mark.parametrize(
    ("steps", "verdict"),
    [
        ("script click post [ click ] script click post timer", "pass"),
        ("[ click ] timer", "fail"),
        ("script [ click timer ]", "fail"),
        ("click timer [ click timer ]", "fail"),
        ("timer [ click timer ] timer", "pass"),
        ("click timer timer [ click timer ]", "pass"),
    ],
)
def test_whose_write_it_is(run, steps, verdict):
    assert report_on(recorded(run, steps), {"no_effect": {"mutating": True}}).verdict == verdict


def test_a_judge_is_told_what_hooks_did(run):
    lines = map(json.loads, gather(recorded(run, "click post [ click post ] click post")).text.splitlines())
    steps = [line["what"] for line in lines if line.get("id", "").startswith(("action", "request"))]
    assert [what.startswith("SET-UP") for what in steps] == [True, True, False, False, True, True]
