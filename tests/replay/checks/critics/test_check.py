"""Numbers are those of Arcade's worked examples. `fixed` marks a quirk that we do not share."""

import itertools
import random

import pytest

from replay.checks.critics.critic import Critic
from replay.checks.critics.pairing import best_pairs
from replay.errors import InputError
from replay.grading.trial import grade_trial
from replay.suites.loading import load_suite

BINARY, SIMILAR, TIME = {}, {"kind": "similarity"}, {"kind": "datetime"}
PERCENT = {"kind": "numeric", "range": [0, 100]}
DAY = "2027-04-12T"
TEN = f"{DAY}10:00:00"


@pytest.mark.parametrize(
    ("example", "critic", "expected", "actual", "score"),
    [
        ("1", BINARY, 5, "5", 1), ("1 fixed", BINARY, 5, 5.9, 0), ("1", BINARY, 5, "5.0", 0),
        ("2 fixed", BINARY, True, "false", 0), ("2", BINARY, True, "true", 1), ("2", BINARY, [True], [1], 0),
        ("3", BINARY, None, "None", 1), ("3 fixed", BINARY, "None", "None", 1),
        ("4 fixed", BINARY, ["a", "b"], "ab", 0), ("5", BINARY, {"a": 1}, {"a": 1, "b": 2}, 0),
        ("6", PERCENT, 50, 60, 0.9), ("6", PERCENT, 50, "75", 0.75), ("7 fixed", PERCENT, 10, 250, 0),
        ("8", PERCENT, 50, 70, 0.8), ("8", PERCENT, 60, 80, 0.8), ("nan", PERCENT, 60, "nan", 0),
        ("9", {"kind": "numeric", "range": [1, 5]}, 2, 3, 0.375 / 0.5),
        ("10", SIMILAR, "red wool scarf", "Scarf, wool, RED", 1),
        ("11", SIMILAR, "red wool scarf", "blue wool scarf", 0.503103),
        ("11", SIMILAR, "red wool scarf", "red scarf", 0.709297),
        ("12", SIMILAR, "tea tea milk", "tea milk", 0.948683),
        ("13", SIMILAR, "do ship the order", "do not ship the order", 0.818180),
        ("14 fixed", SIMILAR, "room 4", "room 7", 0.336097),
        ("15", SIMILAR, "a", "a", 1), ("15", SIMILAR, "a", "b", 0), ("15", SIMILAR, "a", "tea", 0),
        ("16", TIME, TEN, f"{DAY}10:08:20", 1), ("16", TIME, TEN, f"{DAY}10:08:21", 0.930417),
        ("17", TIME, TEN, f"{DAY}11:00:00", 0.5), ("17", TIME, TEN, f"{DAY}12:00:00", 0),
        ("18", TIME, f"{TEN}Z", f"{DAY}12:00:00+02:00", 1), ("19", TIME, f"{TEN}+09:00", TEN, 1),
        ("words", TIME, TEN, "12 April 2027, 10am", 1), ("unreadable", TIME, TEN, "soon", 0),
    ],
)  # fmt: skip
def test_one_critic(example, critic, expected, actual, score):
    assert Critic(**critic).score(expected, actual) == pytest.approx(score, abs=1e-6)


def check(calls, fields=None, **rubric):
    fields = {name: {"weight": w} if isinstance(w, int | float) else w for name, w in (fields or {}).items()}
    wanted = [{"name": name, "input": given} for name, given in calls]
    return {"critics": {"calls": wanted, "fields": fields, "rubric": rubric}}


def call(name):
    return lambda **given: (name, given)


A, B = call("A"), call("B")
XY, HALVES = [A(x=1, y=2)], {"x": 0.5, "y": 0.5}
ANY_COUNT, ANY_TOOL = {"fail_on_tool_call_quantity": False}, {"fail_on_tool_selection": False}


@pytest.mark.parametrize(
    ("example", "expected", "actual", "fields", "rubric", "score", "verdict"),
    [
        ("20", XY, [A(x=1, y=9)], HALVES, {}, 0.75, "fail"),
        ("21", XY, [A(x=1, y=9)], HALVES, {"fail_threshold": 0.9, "warn_threshold": 0.7}, 0.75, "fail warned"),
        ("22", XY, [A(x=1, y=9)], {"x": 3, "y": 1}, {}, 0.8, "pass warned"),
        ("23", XY, [A(x=1, y=9)], {"x": {"weight": "CRITICAL"}, "y": {"weight": "low"}}, {}, 0.85, "pass warned"),
        ("24", XY, [A(x=1, y=9)], {"x": {"weight": "medium"}, "y": 1.0}, {}, 0.9, "pass"),
        ("25", XY, [A(x=0, y=0)], {"x": 0.1, "y": 0.1}, {}, 0.833333, "pass warned"),
        ("26", XY, [A(x=0, y=0)], {}, {}, 1, "pass"),
        ("27 fixed", [A(x=5)], [A()], {"x": {"kind": "numeric", "range": [0, 10]}}, {}, 0.5, "fail"),
        ("28", [A(x=1), A(x=2)], [A(x=2), A(x=1)], {"x": "binary"}, {}, 1, "pass"),
        ("29", [A(x=1), B(y=2)], [A(x=0), B(y=0)], HALVES, {}, 0.75, "fail"),
        ("30 fixed", [A(t=TEN), B()], [A(t=TEN), B()], {"t": "datetime"}, {}, 1, "pass"),
        ("31", [A(x=1), B(x=2)], [A(x=2), B(x=1)], {"x": 3}, {}, 0.75, "fail"),
        ("31, heavier", [A(x=1), B(x=2)], [A(x=2), B(x=1)], {"x": 9}, {}, 0.1, "fail"),
        ("32", [A()], [A(), A()], {}, {}, 0, "fail"),
        ("33", [A(x=1), B(x=2)], [A(x=1)], {"x": 1}, ANY_COUNT, 1, "pass"),
        ("33 fixed", [A(x=1), B(x=2)], [B(x=2)], {"x": 1}, ANY_COUNT, 1, "pass"),
        ("33, no call", [A()], [], {}, ANY_COUNT, 0, "fail"),
        ("no call expected", [], [A()], {}, ANY_COUNT, 0, "fail"),
        ("34", [A(x=1)], [B(x=1)], {"x": 1}, ANY_TOOL, 0.5, "fail"),
        ("35 fixed", [A()], [B()], {}, ANY_TOOL, 0, "fail"),
        ("36", [("shop-find", {})], [("Shop_Find", {})], {}, {}, 1, "pass"),
        ("37 fixed", [("a", {}), B()], [A(), B()], {}, {}, 1, "pass"),
        ("38", [("D", {})], [("D", {"n": None})], {"n": 1}, {}, 1, "pass"),
        ("38, given", [("D", {})], [("D", {"n": 10})], {"n": 1}, {}, 1, "pass"),
        ("wrong tool", [A()], [B()], {}, {}, 0, "fail"),
        ("nothing", [], [], {}, {}, 1, "pass"),
    ],
)  # fmt: skip
def test_a_whole_case(run, graded, example, expected, actual, fields, rubric, score, verdict):
    run.tool("D", input_schema={"properties": {"n": {"default": 10}}})
    for name, given in actual:
        run.call(name, given)
    result = graded(check(expected, fields, **rubric), run.end())
    assert result.verdict + " warned" * result.warning == verdict
    assert result.score == pytest.approx(score, abs=1e-6)


def test_the_result_names_the_weakest_field(run, graded):
    result = graded(check(XY, HALVES), run.call("A", {"x": 1, "y": 9}).end())
    assert (result.critics, result.evidence) == ({"x": 1, "y": 0}, ["call:1"])
    assert result.message == "the calls score 0.75, and need 0.8; y in call:1 is 9, expected 2"


@pytest.mark.parametrize(("x", "weight", "verdict"), [(1, 1, "unknown"), (1, 0.1, "pass"), (0, 0.1, "fail")])
def test_a_redacted_value_matters_only_if_it_could_tip_the_score(run, graded, x, weight, verdict):
    trial = run.call("A", {"x": x, "y": ["[redacted:1]"]}).end()
    assert graded(check(XY, {"x": 1, "y": weight}), trial).verdict == verdict


@pytest.mark.parametrize(("calls", "verdict"), [(0, "unknown"), (1, "unknown"), (2, "fail")])
def test_a_gap_leaves_only_too_many_calls_certain(run, graded, calls, verdict):
    for _ in range(calls):
        run.call("A")
    assert graded(check([A()]), run.cut_off()).verdict == verdict


class ArcadeStyle:
    weight = 3

    def evaluate(self, expected, actual):
        return {"match": False, "score": self.weight / 2}


@pytest.mark.parametrize(
    ("critic", "verdict", "score"),
    [
        (ArcadeStyle(), "fail", 0.625),
        (lambda expected, actual: expected < actual, "pass", 1),
        (lambda expected, actual: 1 / 0, "error", None),
        (lambda expected, actual: 2, "error", None),
    ],
)
def test_custom_critics(run, graded, critic, verdict, score):
    result = graded(check([A(x=1)], {"x": critic}), run.call("A", {"x": 2}).end())
    assert (result.verdict, result.score) == (verdict, score)


def suite_with(folder, critic):
    scoring = f"{{calls: [{{name: A, input: {{x: tea}}}}], fields: {{x: {critic}}}}}"
    (folder / "suite.yaml").write_text(f"cases:\n- id: a\n  checks:\n  - critics: {scoring}\n")
    return load_suite(folder / "suite.yaml")


def test_a_critic_from_a_file_beside_the_suite(run, tmp_path):
    (tmp_path / "mine.py").write_text("def half(expected, actual):\n    return 0.5\n")
    suite = suite_with(tmp_path, "'mine.py:half'")
    assert grade_trial(suite, suite.cases[0], run.call("A").end()).checks[0].score == 0.75


@pytest.mark.parametrize(
    ("critic", "message"),
    [
        ("numeric", "needs `range`"),
        ("{range: [0, 5]}", "goes only with `kind: numeric`"),
        ("{weight: hihg}", "did you mean 'high'"),
        ("{weight: -1}", "from 0 up"),
        ("datetime", "a datetime critic cannot read this"),
    ],
)
def test_mistakes_are_named(tmp_path, critic, message):
    with pytest.raises(InputError, match=message):
        suite_with(tmp_path, critic)


def test_the_pairing_is_as_good_as_trying_every_one():
    chance = random.Random(1)
    for _ in range(300):
        height, width = chance.randint(1, 5), chance.randint(1, 5)
        gains = [[chance.randint(0, 6) for _ in range(width)] for _ in range(height)]
        best = max(
            sum(gains[row][column] for row, column in enumerate(order) if row < height and column < width)
            for order in itertools.permutations(range(max(height, width)))
        )
        pairs = best_pairs(gains)
        assert len(dict(pairs)) == len(set(dict(pairs).values())) == min(height, width)
        assert sum(gains[row][column] for row, column in pairs) == best


@pytest.mark.parametrize(
    ("field", "verdict"), [("itme", "unknown"), ("item.name", "unknown"), ("size", "pass")]
)
def test_a_misspelt_field_earns_nothing(run, graded, field, verdict):
    critics = {"calls": [{"name": "add", "input": {"item": "coffee"}}], "fields": {field: "binary"}}
    assert graded({"critics": critics}, run.call("add", {"item": "tea"}).end()).verdict == verdict
