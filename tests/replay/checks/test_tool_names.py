"""A check on a name that stands for something else must not pass."""

import pytest

from replay.cassette.records import Message


@pytest.fixture
def trial(run):
    clicked = Message(
        number=1,
        role="assistant",
        model_call=1,
        tool_calls=[{"id": "a", "name": "browser_click", "input": {}}],
    )
    return run.add(clicked).call("checkout").end()


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("webmcp_checkout", "did you mean 'checkout'"),
        ("mcp__playwright__webmcp_checkout", "did you mean 'checkout'"),
        ("check*", "list each tool"),
        ("checkout, pay", "list each tool"),
        ("browser_click", "not a tool of the page"),
    ],
)
def test_it_is_unknown(graded, trial, name, advice):
    checks = (
        {"never_called": name},
        {"call_count": {name: 0}},
        {"effects": {"tool": name, "forbid": ["network"]}},
    )
    for result in (graded(check, trial) for check in checks):
        assert (result.verdict, advice in result.message) == ("unknown", True)


def test_another_tools_name_still_passes(graded, trial):
    assert graded({"never_called": ["undo_checkout", "browser_type"]}, trial).verdict == "pass"
