"""WebMCP Evals' files, loaded unchanged and graded. The numbered examples record how that tool behaves."""

import json

import pytest

from replay.errors import InputError
from replay.grading.trial import grade_trial
from replay.suites.loading import load_suite
from tests.support.paths import SAMPLES

EVALS = SAMPLES / "webmcp-evals"
ASK = {"role": "user", "type": "message", "content": "Go"}


@pytest.fixture
def load(load):
    return lambda *cases: load(json.dumps(cases, indent=2), "suite.json")


@pytest.fixture
def verdict(load):
    def grade(case, trial):
        try:
            suite = load(case)
        except InputError:
            return "refused"
        return grade_trial(suite, suite.cases[0], trial).verdict

    return grade


def call(name, **fields):
    return {"functionName": name, **fields}


def expecting(nodes):
    return {"messages": [ASK], "expectedCall": nodes}


def asserting(expect, selector="p"):
    return {"userMessage": "Go", "assertions": [{"type": "dom", "selector": selector, "expect": expect}]}


@pytest.mark.parametrize(
    ("example", "expected", "actual", "outcome"),
    [
        (1, {"o": {"x": 1}}, {"o": {"x": 1, "y": 2}}, "pass"),
        (2, {}, {"k": 1}, "pass"),
        (2, {}, [], "fail"),
        (2, {}, None, "fail"),
        (3, {"a": None}, {}, "fail"),
        (3, {"a": None}, {"a": None}, "pass"),
        (4, 2, 2.0, "pass"),
        (4, 2, "2", "fail"),
        (5, 1, True, "fail"),
        (6, [1, 2], [2, 1], "fail"),
        (6, [1], [1, 2], "fail"),
        (7, [{"id": 1}], [{"id": 1, "q": 3}], "pass"),
        (8, {"a": {"$any": True}}, {}, "fail"),
        (8, {"a": {"$any": True}}, {"a": None}, "pass"),
        (9, {"$eq": 5}, 6, "refused"),
        (10, {"$gt": 1, "unit": "kg"}, 5, "fail"),
        (10, {"$gt": 1, "unit": "kg"}, {"$gt": 1, "unit": "kg"}, "pass"),
        (11, {"$gt": 1, "$lte": 3}, 3, "pass"),
        (12, {"$gte": 1}, "5", "fail"),
        (13, {"$gt": "3"}, 10, "pass"),
        (14, {"$contains": "a"}, ["a"], "fail"),
        (15, {"$contains": "Tea"}, "green tea", "fail"),
        (16, {"$pattern": "b+"}, "abbc", "pass"),
        (17, {"$pattern": "(?i)^tea$"}, "TEA", "pass"),
        (18, {"$pattern": "^tea$"}, "tea\n", "fail"),
        (19, {"$pattern": "^.$"}, "🍄", "fail"),
        (19, {"$pattern": "(?u)^.$"}, "🍄", "pass"),
        (20, {"$pattern": "(?x)a b"}, "ab", "error"),
        (21, {"$pattern": "("}, "a", "error"),
        (21, {"$pattern": "("}, 5, "fail"),
        (22, {"$type": "integer"}, 3, "fail"),
        (22, {"$type": "object"}, [], "fail"),
    ],
)
def test_values(verdict, run, example, expected, actual, outcome):
    trial = run.call("A", {"v": actual}).end()
    assert verdict(expecting([call("A", arguments={"v": expected})]), trial) == outcome


A, B, C = call("A"), call("B"), call("C")
MAYBE_A, MAYBE_B = call("A", optional=True), call("B", optional=True)


def unordered(*nodes):
    return {"unordered": nodes}


def ordered(*nodes):
    return {"ordered": nodes}


@pytest.mark.parametrize(
    ("example", "nodes", "calls", "outcome"),
    [
        (23, None, "", "pass"),
        (23, None, "A", "fail"),
        (24, [A], "A A", "fail"),
        (25, [A, B], "X A B", "fail"),
        (26, [MAYBE_A, B], "B", "pass"),
        (27, [MAYBE_A, A], "A", "pass"),
        (28, [call("A", optional=True, arguments={"n": 1}), B], "A2 B", "fail"),
        (29, [unordered(A, B)], "B A", "pass"),
        (30, [unordered(A, B)], "A X B", "fail"),
        (
            31,
            [unordered(call("A", arguments={"n": {"$gt": 0}}), call("A", arguments={"n": 1}))],
            "A1 A2",
            "pass",
        ),
        (32, [unordered(A, MAYBE_B), C], "A C", "pass"),
        (33, [unordered(ordered(A), MAYBE_B), C], "A C", "pass"),
        (34, [unordered(MAYBE_A, A)], "A", "pass"),
        (34, [unordered(A, MAYBE_A)], "A", "pass"),
        (35, [unordered(ordered(A, B), C)], "C A B", "pass"),
        (36, [unordered(ordered(A, B), C)], "A C B", "fail"),
        (37, [{"function": "A"}], "", "refused"),
    ],
)
def test_call_lists(verdict, run, example, nodes, calls, outcome):
    run.tool("A")
    for name, *number in calls.split():
        run.call(name, {"n": int(number[0])} if number else {})
    assert verdict(expecting(nodes), run.end()) == outcome


@pytest.mark.parametrize(
    ("example", "result", "ending", "outcome"),
    [
        (38, {"ok": True}, {"output": {"ok": True, "id": 7}}, "pass"),
        (39, {"$contains": "ok"}, {"output": {"s": "ok"}}, "fail"),
        (40, None, {"status": "pending"}, "fail"),
        (40, None, {}, "fail"),
    ],
)
def test_results(verdict, run, example, result, ending, outcome):
    assert verdict(expecting([call("A", result=result)]), run.call("A", **ending).end()) == outcome


@pytest.mark.parametrize(
    ("example", "html", "expect", "outcome"),
    [
        (41, "<p> Two <b>cups</b> </p>", {"text": "Two cups"}, "pass"),
        (41, "<p> Two  <b>cups</b> </p>", {"text": "Two cups"}, "fail"),
        (42, "<p>3</p>", {"text": {"$gte": 1}}, "fail"),
        (43, "", {"text": ""}, "fail"),
        (43, "", {"text": {"$any": True}}, "fail"),
        (43, "", {"text": {"$type": "null"}}, "pass"),
        (44, "", {"attribute": {"name": "disabled", "value": None}}, "fail"),
        (44, "<p></p>", {"attribute": {"name": "disabled", "value": None}}, "pass"),
        (45, '<input value="a" live-value="b"/>', {"attribute": {"name": "value", "value": "b"}}, "fail"),
        (46, "", {"text": None}, "refused"),
        (46, "", {"count": {"$eq": 1}}, "refused"),
    ],
)
def test_assertions(verdict, run, example, html, expect, outcome):
    assert verdict(asserting(expect, "p, input"), run.page(html).end()) == outcome


def test_a_bad_selector_or_regex_is_an_error_not_a_refusal(verdict, run):
    trial = run.page("<p>a</p>").end()
    assert verdict(asserting({"exists": False}, "p["), trial) == "error"
    assert verdict(asserting({"text": {"$pattern": "("}}), trial) == "error"


def test_success_criteria_are_unknown_unless_an_assertion_fails(verdict, run):
    trial = run.page("<p>a</p>").end()
    assert verdict(asserting({"text": "a"}) | {"successCriteria": "Done"}, trial) == "unknown"
    assert verdict(asserting({"text": "b"}) | {"successCriteria": "Done"}, trial) == "fail"


def test_running_out_is_graded_like_any_other_ending(verdict, run):
    trial = run.page("<p>a</p>").call("A").end("budget", detail="steps")
    assert verdict(expecting([A]), trial) == verdict(asserting({"text": "a"}), trial) == "pass"


def test_an_eval_keeps_what_a_run_needs(load):
    history = [
        ASK,
        {"role": "model", "type": "functioncall", "name": "A", "arguments": {"n": 1}},
        {"role": "user", "type": "functionresponse", "name": "A", "response": {"result": "ok"}},
        {"role": "model", "type": "message", "content": "Done"},
        {"role": "user", "content": "Again"},
    ]
    suite = load(
        {"messages": history, "expectedCall": [call("A", mockOutput=None, note="x")], "comment": "x"}
    )
    case = suite.cases[0]
    assert (case.id, case.name, case.user) == ("Case 1", "Go", "Again")
    assert [message.model_dump(exclude_unset=True) for message in case.messages] == [
        {"role": "user", "text": "Go"},
        {"role": "assistant", "tool_calls": [{"name": "A", "input": {"n": 1}}]},
        {"role": "tool", "name": "A", "output": "ok"},
        {"role": "assistant", "text": "Done"},
    ]
    assert case.checks[0].expected == [{"name": "A", "mock_output": None}]
    assert (suite.limits_of(case).steps, suite.limits_of(case).seconds) == (6, None)


def test_a_simulation_keeps_what_a_run_needs(load):
    setup = [call("A", arguments={"$literal": 1})]
    suite = load({"userScenario": " Buy ", "maxTurns": 3, "setup": setup, "successCriteria": "Bought"})
    case, limits = suite.cases[0], suite.limits_of(suite.cases[0])
    assert (case.id, case.scenario, case.setup[0].input) == ("Simulation 1", "Buy", {"$literal": 1})
    assert (limits.turns, limits.conversation_seconds, limits.running_out) == (3, 300, "grade")


def test_evals_with_one_name_stay_apart(load):
    suite = load(*({"name": name, **expecting([])} for name in ("Same", "Same", "Same (1)")))
    assert len({case.id for case in suite.cases}) == 3
    with pytest.raises(InputError, match="2 cases are named 'Same'"):
        suite.case("Same")


SIMULATION = {"userMessage": "Go", "successCriteria": "Done"}


@pytest.mark.parametrize(
    ("cases", "message"),
    [
        (
            [{"messages": [], "expectedCalls": [A]}],
            ":4: [0].expectedCalls: unknown field; did you mean 'expectedCall'?",
        ),
        ([expecting([call("A", args={})])], "expectedCall[0].args: unknown field; did you mean 'arguments'?"),
        (
            [expecting([call("A", arguments={"n": {"$gtee": 1}})])],
            ":15: [0].expectedCall[0].arguments.n.$gtee",
        ),
        ([expecting(A)], "expectedCall: must be a list"),
        ([SIMULATION | {"maxTurn": 2}], "did you mean 'maxTurns'?"),
        ([SIMULATION | {"maxTurns": 2}], "cannot be used with userMessage"),
        ([SIMULATION | {"userScenario": "Go"}], "exactly one of"),
        ([SIMULATION | {"successCriteria": ["a"]}], "must be text"),
        ([SIMULATION | {"name": " "}], "must not be blank"),
        ([SIMULATION | {"assertions": []}], "must not be empty"),
        ([SIMULATION | {"setup": [A]}], "setup[0].arguments: is required"),
        ([SIMULATION, SIMULATION | {"name": "Simulation 1"}], "[1].name: another simulation"),
        ([{"userMessage": "Go"}], "needs assertions, successCriteria or both"),
        ([asserting({"exists": True, "count": 1})], "exactly one of"),
        ([asserting({"count": {"$gt": "1"}})], "expect.count.$gt: must be a number"),
    ],
)
def test_mistakes(load, cases, message):
    with pytest.raises(InputError) as refusal:
        load(*cases)
    assert message in str(refusal.value)


@pytest.mark.skipif(not EVALS.is_dir(), reason="the public samples are not part of the project")
def test_every_public_sample_loads():
    files = [*EVALS.rglob("evals*.json"), *EVALS.rglob("simulations.json")]
    assert files
    for file in files:
        assert len(load_suite(file).cases) == len(json.loads(file.read_text()))
