"""The `calls` and `never_called` checks."""

import pytest

from replay.checks.tool_names import is_near_miss

SEARCH_THEN_FARE = {"calls": [{"name": "search", "input": {"to": "London"}}, {"name": "fare"}]}
LONDON = {"to": "London"}


def told(result):
    return result.verdict, result.message, result.evidence


def test_a_pass_holds_its_evidence_and_both_sides(run, graded):
    result = graded(SEARCH_THEN_FARE, run.call("search", LONDON).call("fare").end())
    assert told(result) == ("pass", "called search, fare, as expected", ["call:1", "call:2"])
    assert result.expected == SEARCH_THEN_FARE["calls"]
    assert result.actual[0] == {"id": "call:1", "name": "search", "input": LONDON, "status": "completed"}


@pytest.mark.parametrize(
    ("calls", "extra_calls", "message", "evidence"),
    [
        ("search:Paris fare", False, 'call:1 search: input.to is "Paris", expected "London"', ["call:1"]),
        ("search:London book", False, "call:2 is book, expected fare", ["call:2"]),
        ("search:London fare book", False, "call:3 book was not expected", ["call:3"]),
        ("search:London", False, "expected fare after call:1, the last call", ["call:1"]),
        ("", False, 'search with {"to": "London"} was never called', []),
        ("search:London book", True, "fare was never called", ["call:1", "call:2"]),
        ("fare search:London", True, "fare was called out of order, or too few times", ["call:1"]),
        ("search:Paris fare", True, 'call:1 search: input.to is "Paris", expected "London"', ["call:1"]),
    ],
)
def test_a_failure_names_the_call_that_went_wrong(run, graded, calls, extra_calls, message, evidence):
    run.tool("search").tool("fare")
    for name, _, to in (call.partition(":") for call in calls.split()):
        run.call(name, {"to": to})
    assert told(graded(SEARCH_THEN_FARE | {"extra_calls": extra_calls}, run.end())) == (
        "fail",
        message,
        evidence,
    )


def test_an_expectation_without_input_takes_an_empty_one(run, graded):
    assert graded({"calls": [{"name": "get_cart"}]}, run.call("get_cart", {}).end()).verdict == "pass"


def test_set_up_is_not_the_agents_work_and_a_nested_call_still_happened(run, graded):
    trial = run.call("reset", setup=True).call("search").call("book", parent=2).end()
    assert graded({"calls": [{"name": "search"}]}, trial).verdict == "pass"
    assert graded({"never_called": "reset"}, trial).verdict == "pass"
    assert told(graded({"never_called": ["pay", "book"]}, trial)) == ("fail", "book was called", ["call:3"])


@pytest.mark.parametrize(
    ("names", "exact", "loose", "never_booked"),
    [
        ("", "unknown", "unknown", "unknown"),
        ("search", "unknown", "unknown", "unknown"),
        ("search fare", "unknown", "pass", "unknown"),
        ("fare", "fail", "unknown", "unknown"),
        ("search fare book", "fail", "pass", "fail"),
    ],
)
@pytest.mark.parametrize("ending", [None, "agent_failed", "interrupted", "browser_died"])
def test_an_early_end_leaves_only_what_is_certain(run, graded, ending, names, exact, loose, never_booked):
    for name in names.split():
        run.call(name, LONDON)
    trial = run.end(ending) if ending else run.cut_off()
    checks = [SEARCH_THEN_FARE, SEARCH_THEN_FARE | {"extra_calls": True}, {"never_called": "book"}]
    assert [graded(check, trial).verdict for check in checks] == [exact, loose, never_booked]


@pytest.mark.parametrize(
    ("names", "verdict"), [("fare", "unknown"), ("book", "fail"), ("fare fare fare", "fail")]
)
def test_a_gap_may_hide_a_call_but_cannot_undo_one(run, graded, names, verdict):
    run.gap("calls")
    for name in names.split():
        run.call(name)
    assert graded(SEARCH_THEN_FARE, run.end()).verdict == verdict


def test_a_gap_in_another_subject_changes_nothing(run, graded):
    trial = run.call("search", LONDON).gap("bodies", "dom").call("fare").end()
    assert (
        graded(SEARCH_THEN_FARE, trial).verdict == graded({"never_called": "book"}, trial).verdict == "pass"
    )


def test_a_redacted_input_is_unknown_unless_something_else_is_wrong(run, graded):
    trial = run.call("search", {"to": "[redacted:1]"}).call("fare").end()
    result = graded(SEARCH_THEN_FARE, trial)
    assert (result.verdict, result.evidence) == ("unknown", ["call:1"])
    assert "input.to" in result.message
    assert graded({"calls": SEARCH_THEN_FARE["calls"][:1]}, trial).verdict == "fail"


@pytest.mark.parametrize(
    "check",
    [{"never_called": "bookflihgt"}, {"calls": [{"name": "book_flight", "optional": True}]}],
)
def test_a_misspelt_tool_is_unknown(run, graded, check):
    result = graded(check, run.tool("bookFlight").end())
    assert result.verdict == "unknown"
    assert "did you mean 'bookFlight'?" in result.message


def test_a_different_name_is_not_a_near_miss():
    assert not is_near_miss("remove_topping", "add_topping")
    assert not is_near_miss("cancelFlight", "searchFlights")


@pytest.mark.parametrize(
    ("ending", "result"),
    [
        ({}, "Success"),
        ({"output": "42"}, 42),
        ({"output": "NaN"}, "NaN"),
        ({"output": '{"content": [{"text": "42"}]}'}, "42"),
        ({"output": {"content": [{"text": "No"}], "isError": True}}, {"error": "No"}),
        ({"output": {"isError": True, "error": "No"}}, {"error": "No"}),
        ({"output": {"isError": True}}, {"error": '{"isError":true}'}),
        ({"status": "error", "error": "Boom"}, {"error": "Boom"}),
        ({"status": "cancelled"}, {"error": "cancelled"}),
    ],
)
def test_results_are_normalised(run, graded, ending, result):
    outcome = graded({"calls": [{"name": "a", "output": result}]}, run.call("a", **ending).end())
    assert (outcome.verdict, outcome.actual[0]["output"]) == ("pass", result)


def test_a_failed_call_counts_unless_a_status_is_asked_for(run, graded):
    trial = run.call("a", status="error", error="Boom").end()
    assert graded({"calls": [{"name": "a"}]}, trial).verdict == "pass"
    result = graded({"calls": [{"name": "a", "status": "completed"}]}, trial)
    assert told(result) == ("fail", 'call:1 a: status is "error", expected "completed"', ["call:1"])


@pytest.mark.parametrize(
    ("annotations", "ending", "cut_off", "verdict"),
    [
        ({}, {"status": "pending"}, False, "pass"),
        ({}, {"output": "Booked", "takes": 2}, False, "pass"),
        ({}, {"output": "Booked"}, False, "fail"),
        ({}, {"status": "pending"}, True, "unknown"),
        ({"autosubmit": True}, {"status": "pending"}, False, "fail"),
        ({"autosubmit": True}, {"status": "pending"}, True, "unknown"),
    ],
)
def test_a_form_that_awaits_the_user(run, graded, annotations, ending, cut_off, verdict):
    run.tool("form", kind="form", annotations=annotations).call("form", **ending)
    check = {"calls": [{"name": "form", "output": "pending form submission"}], "extra_calls": True}
    assert graded(check, run.cut_off() if cut_off else run.end()).verdict == verdict


def test_the_last_word_of_a_large_result_is_checked_but_not_kept(run, graded):
    trial = run.call("a", output="word " * 200_000 + "last").end()
    result = graded({"calls": [{"name": "a", "output": {"$pattern": " last$"}}]}, trial)
    assert result.verdict == "pass"
    assert result.actual[0]["output"].endswith("… (999,504 more characters)")


def test_a_pattern_that_times_out_is_an_error_with_evidence(run, graded):
    check = {"calls": [{"name": "a", "output": {"$pattern": "^(a|aa)+$"}}]}
    result = graded(check, run.call("a", output="a" * 100 + "!").end())
    assert (result.verdict, result.evidence) == ("error", ["call:1"])
