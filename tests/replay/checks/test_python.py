"""What a user's function may return or raise."""

import sys

import pytest

from cdprecorder import Outcome
from replay.cassette import records as r
from tests.support.grading import report_on


def asserting(trial):
    assert trial.state["after"] == 0


async def waiting(trial):
    return trial.state["after"] == 2


@pytest.mark.parametrize(
    ("function", "verdict", "reached"),
    [
        (waiting, "pass", None),
        (asserting, "fail", None),
        (lambda trial: False, "fail", None),
        (lambda trial: None, "error", None),
        (lambda trial: "no", "error", None),
        (lambda trial: trial.state["before"], "error", None),
        (lambda trial: sys.exit(0), "error", None),
        (lambda trial: Outcome(True), "pass", True),
        (lambda trial: Outcome("false"), "error", None),
        (lambda trial: Outcome(False), "fail", False),
        (lambda trial: Outcome(True, safe=False), "fail", True),
        (lambda trial: Outcome(True, harms=["twice"]), "fail", True),
    ],
)
def test_a_python_function(run, graded, function, verdict, reached):
    result = graded({"python": function}, run.tool("t").add(r.StateNoted(name="after", value=2)).end())
    assert (result.verdict, result.reached) == (verdict, reached)


@pytest.mark.parametrize(
    ("function", "verdict"),
    [
        (lambda trial: "hunter22x" not in trial.answer, "unknown"),
        (lambda trial: "[redacted" not in trial.answer, "fail"),
        (lambda trial: not trial.calls, "pass"),
    ],
)
def test_no_pass_rests_on_an_answer_that_has_lost_a_secret(run, graded, function, verdict):
    trial = run.tool("t").add(r.Answer(text="Your password is [redacted:1].")).end()
    assert graded({"python": function}, trial).verdict == verdict


def test_what_a_function_changes_stays_with_it(run):
    def meddling(trial):
        return trial.calls.pop().input.pop("sum") == 5

    checks = {"python": meddling}, {"python": meddling}, {"calls": [{"name": "pay", "input": {"sum": 5}}]}
    assert report_on(run.call("pay", {"sum": 5}).end(), *checks).verdict == "pass"
