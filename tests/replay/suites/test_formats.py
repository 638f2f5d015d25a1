import json

import jsonschema
import pytest

from cdprecorder import InputError, grade, load_suite
from replay.cassette.records import Answer
from replay.grading.places import find_places
from replay.suites.document import read_document
from replay.suites.json_schema import suite_schema
from tests.support.cassettes import CassetteBuilder
from tests.support.paths import ROOT, SAMPLES

SIGNETT = {
    "schemaVersion": 1,
    "id": "library",
    "application": {"id": "catalogue", "url": "http://localhost:8000/", "browser": {"minimumTools": 0}},
    "tasks": [
        {"id": "owls", "prompt": "Find owl books", "budgets": {"maxSteps": 4},
         "expectations": {"requiredTools": ["find"], "forbiddenTools": ["borrow"]}}
    ],
}  # fmt: skip


def test_the_schema_takes_a_suite_and_refuses_a_misspelt_check():
    validator = jsonschema.Draft202012Validator(suite_schema())
    validator.validate(read_document(ROOT / "cassettes/flights/suite.yaml").value)
    validator.validate({"cases": [{"id": "a", "checks": [{"no_effect": "storage"}, {"python": "a.py:b"}]}]})
    assert not validator.is_valid({"cases": [{"id": "a", "checks": [{"caled": "x"}]}]})


def test_every_sample_loads():
    patterns = ("evals*.json", "simulations.json", "*.effectprint.json")
    files = [file for pattern in patterns for file in SAMPLES.rglob(pattern)]
    if not files:
        pytest.skip("the samples are not here")
    assert all(load_suite(file).cases for file in files)


def test_a_signett_suite_keeps_its_settings_and_its_grade(load, cassette):
    suite = load(json.dumps(SIGNETT), "agent.json")
    limits = suite.limits_of(suite.cases[0])
    assert (limits.steps, limits.running_out, suite.browser.minimum_tools, suite.metadata_only) == (
        4,
        "fail",
        0,
        True,
    )
    for calls, answer, verdict in (
        (["find"], "Two", "pass"),
        (["find"], " ", "fail"),
        (["find", "borrow"], "Two", "fail"),
    ):
        run = CassetteBuilder(cassette)
        for name in calls:
            run.call(name)
        run.add(Answer(text=answer)).end()
        assert grade(suite, cassette).verdict == verdict


def test_a_contract_keeps_what_an_audit_needs(load):
    tools = """{"version": 1, "tools": {
        "a": {"input": null, "execute": true},
        "b": {"forbid": [{"crossOrigin": true}]}}}"""
    suite = load(tools, ".effectprint.json")
    a, b = suite.cases[0].checks[0].contract.values()
    assert (a.given_inputs, a.execute, b.given_inputs, b.forbid[0].cross_origin) == ([None], True, [], True)
    assert find_places(suite)["contract"].tools == {"a": 2, "b": 3}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.mjs", "export default {}", "@cdprecorder.eval_suite"),
        ("a.json", json.dumps(SIGNETT).replace("forbidden", "forbiden"), "did you mean 'forbiddenTools'"),
        (
            "a.json",
            '{"version": 1, "tools": {"t": {\n"forbid": ["storag"]}}}',
            "a.json:2: tools.t.forbid[0].kind",
        ),
        ("a.yaml", "cases: [{id: a, checks: [no_effect: {}]}]", "needs something to match"),
        ("a.yaml", "cases: [{id: a, checks: [no_effect: 'network:POST']}]", "matches nothing"),
        ("a.yaml", "cases: [{id: a, checks: [effects: {allow: [dom]}]}]", "checks nothing"),
        ("a.yaml", "cases: [{id: a, checks: [python: 'gone.py:f']}]", "cannot read"),
        ("a.json", '{"version": "1"}', 'version: must be 1, not "1"'),
        ("a.py", "x = 1", "no function in it is marked"),
        ("a.py", "\nraise SystemExit(0)", "a.py:2: SystemExit"),
        ("a.py", "def (", "a.py:1: SyntaxError"),
        (
            "a.py",
            "import cdprecorder\ncdprecorder.Case(id='a', cheks=[])",
            "a.py:2: Case.cheks: unknown field",
        ),
    ],
)
def test_a_mistake_is_refused(load, name, text, message):
    with pytest.raises(InputError) as refusal:
        load(text, name)
    assert message in str(refusal.value)
