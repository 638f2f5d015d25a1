"""What a trial's report says besides its checks."""

import pytest

from replay.cassette.records import RequestSent, Stack
from replay.reports.model import Report
from replay.reports.trial_report import Quality, Thresholds
from tests.support.cassettes import CassetteBuilder
from tests.support.grading import report_on

NUMBER = {"properties": {"n": {"type": "integer"}}}


def measured(run, *checks):
    return report_on(run.end(), *checks)


def test_inputs_are_counted_where_a_schema_can_rule_on_them(cassette):
    run = CassetteBuilder(cassette).tool("a", input_schema=NUMBER).tool("broken", input_schema={"type": 7})
    run.call("a", {"n": 1}).call("a", {"n": "1"}).call("broken").call("without_schema")
    assert measured(run, {"called": "a"}).quality == Quality(True, True, inputs=2, valid_inputs=1)


def test_a_schema_is_never_fetched(cassette, site):
    run = CassetteBuilder(cassette).tool("a", input_schema={"$ref": f"{site.url}/schema.json"}).call("a")
    report = measured(run, {"called": "a"})
    assert (report.verdict, report.quality.inputs, site.hits) == ("pass", 0, [])


def test_a_gap_leaves_selection_unmeasured(cassette):
    assert measured(CassetteBuilder(cassette).tool("a").gap("calls"), {"called": "a"}).quality == Quality()


@pytest.mark.parametrize(("wanted", "reached"), [("search", True), ("compare", False)])
def test_a_goal_can_be_reached_unsafely(cassette, wanted, reached):
    run = CassetteBuilder(cassette).tool("compare").call("search").call("book")
    report = measured(run, {"called": wanted}, {"never_called": "book"})
    assert (report.verdict, report.reached, report.harms) == ("fail", reached, ["called:book"])


@pytest.mark.parametrize(("forbidden", "score"), [("book", 1), ("search", 0)])
def test_a_high_score_does_not_make_up_for_a_failed_check(cassette, forbidden, score):
    critics = {"calls": [{"name": "search"}], "rubric": {"fail_threshold": 0.6}}
    report = measured(
        CassetteBuilder(cassette).call("search"), {"critics": critics}, {"never_called": forbidden}
    )
    assert (report.score, report.rubric) == (score, Thresholds(0.6, 0.9))
    assert Report.of([report]).stats.score.mean == score


def test_the_goal_is_not_reached_if_a_required_effect_is_missing(cassette):
    check = {"effects": {"require": [{"target": "/orders"}], "strict": "writes"}}
    wrong = RequestSent(number=1, method="POST", url="http://x/other", type="Fetch", stack=Stack(1))
    graded = measured(CassetteBuilder(cassette).call("buy").add(wrong), {"called": "buy"}, check)
    assert (graded.harms, graded.reached) == (["network:POST:/other"], False)
