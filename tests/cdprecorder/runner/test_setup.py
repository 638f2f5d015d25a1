import pytest

from cdprecorder import Suite
from cdprecorder.runner.schedule import Planned
from cdprecorder.runner.setup import Setup


@pytest.mark.parametrize(
    ("of_case", "of_condition", "opened"),
    [
        (None, None, "http://a/shop"),
        ("/cart", None, "http://a/cart"),
        (None, "?terse=1", "http://a/shop?terse=1"),
        ("/cart", "?terse=1", "http://a/cart?terse=1"),
        ("/cart", "/terse", "http://a/terse"),
        ("/cart", "http://b:3001", "http://b:3001/cart"),
        ("/cart", "http://b/terse", "http://b/terse"),
        ("http://c/cart", "http://b", "http://b"),
    ],
)
def test_the_page_of_a_case_under_a_condition(of_case, of_condition, opened):
    case, condition = ({"id": "x"} | ({"url": url} if url else {}) for url in (of_case, of_condition))
    suite = Suite.model_validate({"url": "http://a/shop", "cases": [case], "conditions": [condition]})
    assert Setup(suite=suite).url_of(Planned(suite.cases[0], None, suite.conditions[0], 1, None)) == opened
