"""A cassette of `run` does not pass a case that has since been given another task."""

import pytest

from replay.cassette.records import Message
from replay.grading.trial import grade_trial
from replay.suites.model import Case, Suite
from tests.support.cassettes import CassetteBuilder

THEN = {"id": "a", "url": "/shop", "user": "Say hello", "setup": [{"name": "login"}]}


def verdict(cassette, now, **provenance):
    run = CassetteBuilder(cassette, case="a", provenance=provenance).page("", "http://site.test/shop")
    trial = run.add(Message(number=1, role="user", text="Say hello")).call("look").end()
    suite = Suite(url="http://site.test", cases=[now | {"checks": [{"never_called": "pay"}]}])
    return grade_trial(suite, suite.cases[0], trial).verdict


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        (THEN | {"name": "Greeting", "tags": {"area": "shop"}}, "pass"),
        ({"id": "a"}, "pass"),
        (THEN | {"url": "shop"}, "pass"),
        (THEN | {"id": "b", "any_cassette": True, "user": "Fly"}, "pass"),
        (THEN | {"user": "Fly"}, "unknown"),
        (THEN | {"url": "/cart"}, "unknown"),
        (THEN | {"system": "Be brief."}, "unknown"),
        (THEN | {"setup": [{"name": "login", "input": {"as": "admin"}}]}, "unknown"),
    ],
)
def test_only_what_shapes_a_trial_counts(cassette, now, expected):
    assert verdict(cassette, now, task_hash="1", case_fields=Case(**THEN).field_hashes) == expected


def test_a_smoke_run_was_asked_nothing(cassette):
    provenance = {"task_hash": "1", "agent": "smoke", "case_fields": Case(**THEN).field_hashes}
    assert verdict(cassette, THEN | {"user": "Fly"}, **provenance) == "pass"


@pytest.mark.parametrize(("user", "expected"), [("Say hello", "pass"), ("Say", "unknown")])
def test_format_1_is_held_to_the_prompt_in_its_conversation(cassette, user, expected):
    assert verdict(cassette, THEN | {"user": user}, task_hash="1") == expected
