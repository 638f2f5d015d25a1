"""The value matcher, on redacted values and with JavaScript's regexes."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replay.checks import js_regex
from replay.checks.explaining import explain
from replay.checks.matcher import matches
from replay.verdicts import CheckError


@pytest.mark.parametrize(
    ("expected", "actual", "truth"),
    [
        ("made-up", "[redacted:1]", None),
        (1234, "[redacted:1]", None),
        ({"a": 1}, "[redacted]", None),
        ("[redacted:1]", "[redacted:1]", None),
        ({"$any": True}, "[redacted:1]", True),
        ({"$type": "number"}, "[redacted:1]", None),
        ({"$gt": 1}, "[redacted:1]", None),
        ("Bearer abc", "Bearer [redacted:1]", None),
        ("Basic abc", "Bearer [redacted:1]", False),
        ("a-x-c", "a[redacted:1]b[redacted:2]c", False),
        (5, "Bearer [redacted:1]", False),
        ({"$type": "string"}, "Bearer [redacted:1]", True),
        ({"$contains": "Bear"}, "Bearer [redacted:1]", True),
        ({"$contains": "redacted"}, "Bearer [redacted:1]", None),
        ({"$pattern": r"\d"}, "Bearer [redacted:1]", None),
        ({"key": 1}, {"[redacted:1]": 1}, None),
        ({"key": 1}, {"[redacted:1]": 2}, False),
        ({"key": 1}, {"x[redacted:1]": 1}, False),
        ({"a": "x", "b": 1}, {"a": "[redacted:1]", "b": 2}, False),
        (["x", 1], ["[redacted:1]", 1], None),
    ],
)
def test_only_what_needs_a_redacted_value_is_unknown(expected, actual, truth):
    assert matches(expected, actual) is truth


@settings(max_examples=200)
@given(*[st.text("ab", max_size=3)] * 4)
def test_redaction_never_turns_an_answer_round(before, secret, after, wanted):
    for expected in (wanted, {"$contains": wanted}, {"$pattern": f"^{wanted}"}, {"$type": "string"}):
        assert matches(expected, f"{before}[redacted:1]{after}") in (
            None,
            matches(expected, before + secret + after),
        )


@pytest.mark.parametrize("padding", ["", "|(zz)+"], ids=["in process", "in the worker"])
@pytest.mark.parametrize(
    ("pattern", "text", "found"),
    [
        (r"^\d$", "٣", False),
        ("^.$", "\r", False),
        ("(?s)^.$", "\r", True),
        ("(?m)^b$", "a\nb\n", True),
        ("^..$", "🍄", True),
        ("^🍄$", "🍄", True),
        (r"^\uD83C\uDF44$", "🍄", True),
        (r"(?u)^\p{Emoji}$", "🍄", True),
        (r"(?<n>a)\k<n>", "aa", True),
        ("(?y)b", "ab", False),
        ("(?y)a", "ab", True),
        ("^.a$", "\ud800a", True),
    ],
)
def test_patterns_follow_javascript(pattern, text, found, padding):
    assert js_regex.search(pattern + padding, text) is found


def test_a_regex_that_never_ends_times_out_and_the_next_one_works():
    with pytest.raises(CheckError, match="timed out"):
        js_regex.search("^(a|aa)+$", "a" * 100 + "!")
    assert js_regex.search("^(a|aa)+$", "aaa")


def test_a_mismatch_is_explained_by_its_innermost_part():
    expected = {"legs": [{"to": "LHR"}], "bags": 1}
    assert (
        explain("input", expected, {"legs": [{"to": "LGW"}]}) == 'input.legs[0].to is "LGW", expected "LHR"'
    )
    assert explain("input", expected, {"legs": [{"to": "LHR"}]}) == "input.bags is missing, expected 1"


@pytest.mark.parametrize("value", ["[redacted:1]", "a [redacted]", ["[redacted:1]"], {"[redacted:1]": 1}])
def test_a_redacted_value_does_not_equal_its_own_placeholder(value):
    assert matches(value, value) is None


@pytest.mark.parametrize("kind", ["called", "never_called", "discovered", "calls", "call_count"])
def test_nor_does_a_redacted_name(run, graded, kind):
    name = "[redacted:1]"
    expected = {"calls": [{"name": name}], "call_count": {name: 1}}.get(kind, name)
    assert graded({kind: expected}, run.call(name).end()).verdict == "unknown"
