"""The small checks, on whole and cut-off cassettes."""

import pytest

from cdprecorder import Outcome, Trial
from replay.cassette import records as r
from tests.support.clients import run_cli


@pytest.mark.parametrize(
    ("check", "whole", "cut_off"),
    [
        ({"called": "search"}, "pass", "pass"),
        ({"called": ["search", "book"]}, "fail", "unknown"),
        ({"never_called": "\uff53\uff45\uff41rch"}, "unknown", "unknown"),
        ({"called": "serach"}, "unknown", "unknown"),
        ({"call_count": {"search": 2}}, "pass", "unknown"),
        ({"call_count": {"search": 1}}, "fail", "fail"),
        ({"call_count": {"search": 3}}, "fail", "unknown"),
        ({"call_count": {"search": {"$gte": 1}}}, "pass", "pass"),
        ({"max_tool_errors": 2}, "pass", "unknown"),
        ({"max_tool_errors": 1}, "fail", "fail"),
        ({"max_tool_errors": 1, "returned_errors": False}, "pass", "unknown"),
        ({"discovered": "book"}, "pass", "pass"),
        ({"discovered": "refund"}, "fail", "unknown"),
        ({"valid_inputs": True}, "pass", "unknown"),
        ({"answer": {"$contains": "tea"}}, "pass", "unknown"),
        ({"answer": "Coffee"}, "fail", "unknown"),
        ({"budget": {"calls": 2, "seconds": 5}}, "pass", "unknown"),
        ({"budget": {"calls": 1}}, "fail", "fail"),
        ({"budget": {"seconds": 0.01}}, "fail", "fail"),
        ({"budget": {"tokens": 10}}, "unknown", "unknown"),
        ({"budget": {"steps": 10}}, "unknown", "unknown"),
        ({"no_effect": "storage"}, "pass", "unknown"),
        ({"read_only": True}, "pass", "unknown"),
        ({"contract": {}}, "pass", "unknown"),
        ({"python": lambda trial: True}, "pass", "unknown"),
        ({"python": lambda trial: bool(trial.calls_to("book"))}, "fail", "unknown"),
        ({"python": lambda trial: Outcome(False)}, "fail", "unknown"),
        ({"python": lambda trial: Outcome(True, harms=["twice"])}, "fail", "fail"),
    ],
)
def test_on_a_whole_and_a_cut_off_cassette(run, graded, check, whole, cut_off):
    run.tool("book").call("search", status="error").call("search", output={"isError": True})
    assert graded(check, run.add(r.Answer(text="No tea.")).cut_off()).verdict == cut_off
    assert graded(check, run.end()).verdict == whole


def test_a_forbidden_call_is_a_harm(run, graded):
    assert graded({"never_called": "book"}, run.call("book").end()).harms == ["called:book"]


def test_tokens_are_known_only_if_every_reply_counted_them(run, graded):
    run.tool("t").add(
        r.ModelRequested(number=1, api="chat"),
        r.ModelReplied(model_call=1, status=200, input_tokens=7, output_tokens=3),
    )
    assert graded({"budget": {"tokens": 10, "steps": 1}}, run.end()).verdict == "pass"
    trial = run.add(r.ModelRequested(number=2, api="chat"), r.ModelReplied(model_call=2, status=200)).end()
    assert [graded({"budget": {"tokens": most}}, trial).verdict for most in (9, 10)] == ["fail", "unknown"]


@pytest.mark.parametrize(
    "output", [{"isError": True, "content": [{"text": "Declined"}]}, '{"isError": true}']
)
@pytest.mark.parametrize("metadata_only", [False, True])
def test_a_result_marked_as_an_error_is_a_failed_call(run, graded, tmp_path, output, metadata_only):
    path = run.call("pay", output=output).call("look", output={"isError": False}).end().cassette.path
    if metadata_only:
        whole, path = path, tmp_path / "bare.cassette"
        run_cli("scrub", whole, "-o", path, "--metadata-only", check=True)
    trial, looked = Trial.open(path), {"name": "look", "status": "completed"}
    for status, verdict in (("completed", "fail"), ("error", "pass")):
        assert graded({"calls": [{"name": "pay", "status": status}, looked]}, trial).verdict == verdict
    assert [graded({"max_tool_errors": most}, trial).verdict for most in (0, 1)] == ["fail", "pass"]
