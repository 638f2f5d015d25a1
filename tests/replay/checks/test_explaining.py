from unicodedata import category, normalize

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from replay.checks.explaining import explain
from replay.text.terminal import told_apart

TRICKY = st.text("ae\u00e9\u0301\u0430 \u00a0\u200b\u2009\ufb01fi\n", max_size=4)


def as_seen(text):
    """As a reader sees it: Cyrillic a as Latin, any space as a space, and no invisible character."""
    visible = "".join(each for each in normalize("NFKC", text) if category(each) != "Cf")
    return visible.replace("\u0430", "a")


@given(st.sampled_from(["", "x" * 500]), TRICKY, TRICKY)
def test_values_that_differ_never_look_alike(start, first, second):
    assume(first != second)
    a, b = told_apart(start + first, start + second)
    assert as_seen(a) != as_seen(b)


@pytest.mark.parametrize(
    ("expected", "actual", "told"),
    [
        ("12 kg", "12\u00a0kg", r'text is "12\u00a0kg", expected "12 kg"'),
        ({"$contains": "Caf\u00e9"}, "Cafe\u0301 Nord", "they differ only in how accents are encoded"),
        ("1", 1, 'text is 1, expected "1"'),
        (
            [{"id": n, "name": "x" * 40} for n in (1, 2)],
            [{"id": 1, "name": "x" * 40}],
            'none is like {"id": 2',
        ),
    ],
)
def test_a_difference_is_spelt_out(expected, actual, told):
    assert told in explain("text", expected, actual)


@pytest.mark.parametrize(
    ("check", "code"),
    [
        ({"calls": [{"name": "search", "input": {"to": "Rome"}}]}, "WRONG_INPUT"),
        ({"calls": [{"name": "search", "output": {"found": False}}]}, "WRONG_RESULT"),
        ({"calls": []}, "UNEXPECTED_CALL"),
        ({"calls": [{"name": "search"}, {"name": "book"}]}, "MISSING_CALL"),
        ({"calls": [{"name": "checkout"}]}, "TOOL_NOT_OFFERED"),
        ({"called": "checkout"}, "TOOL_NOT_OFFERED"),
        ({"call_count": {"search": 2}}, "CALL_COUNT_FAILED"),
        ({"calls": [{"name": "search", "output": {"found": True}}]}, ""),
    ],
)
def test_each_failure_has_a_code(run, graded, check, code):
    in_a_block = {"content": [{"type": "text", "text": '{"found": true}'}]}
    result = graded(check, run.tool("book").call("search", {"to": "Oslo"}, in_a_block).end())
    assert (result.code, result.verdict) == (code, "fail" if code else "pass")
    assert ("never offered checkout" in result.message) == (code == "TOOL_NOT_OFFERED")
