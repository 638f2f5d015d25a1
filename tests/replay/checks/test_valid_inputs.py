import pytest

from replay.cassette.records import CallEnded, CallStarted


@pytest.mark.parametrize(
    ("field", "value", "verdict"),
    [
        ({"type": "integer"}, 1, "pass"),
        ({"type": "integer"}, "1", "fail"),
        ({"type": "integer"}, "[redacted:1]", "unknown"),
        ({"pattern": "^(?<year>\\d{4})$"}, "2027", "pass"),
        ({"pattern": "^\\d{4}$"}, "27", "fail"),
        ({"$ref": "#/$defs/small"}, 9, "fail"),
        ({"type": "whole"}, 1, "error"),
    ],
)
def test_inputs_against_the_tools_schema(run, graded, field, value, verdict):
    schema = {"properties": {"n": field}, "$defs": {"small": {"maximum": 3}}}
    trial = run.tool("t", input_schema=schema).call("t", {"n": value}).end()
    assert graded({"valid_inputs": True}, trial).verdict == verdict


def test_a_remote_ref_is_not_fetched(run, graded, site):
    trial = run.tool("t", input_schema={"$ref": f"{site.url}/schema"}).call("t").end()
    assert (graded({"valid_inputs": True}, trial).verdict, site.hits) == ("unknown", [])


@pytest.mark.parametrize(("name", "told"), [("t", "not a JSON object"), ("other", "no such tool")])
def test_a_refused_call_is_told_by_its_cause(run, graded, name, told):
    refused = CallStarted(number=1, name=name), CallEnded(call=1, status="error", error="not a JSON object")
    assert told in graded({"valid_inputs": True}, run.tool("t").add(*refused).end()).message
