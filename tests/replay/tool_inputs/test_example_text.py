import re

import pytest

from replay.tool_inputs.example_text import text_matching


@pytest.mark.parametrize(
    "pattern",
    [
        r"^[A-Z]{3}-\d{4}$",
        r"555.*123.*4567",
        r"^(cat|dog)s?\1$",
        r"^[^\W\d]\S+@\w+\.(com|org)$",
        r"(?i)^tea$",
        r"^[^a-z]$",
        "",
    ],
)
def test_the_text_matches(pattern):
    assert re.search(pattern, text_matching(pattern))


def test_lengths_and_limits():
    assert len(text_matching(r"^\d+$", min_length=12)) >= 12
    assert (
        text_matching("(") is text_matching("(a{9999}){9999}") is text_matching("^a$", min_length=2) is None
    )
