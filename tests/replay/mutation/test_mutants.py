"""Each mutant is a trial that could have been recorded."""

import json

import pytest

from cdprecorder import Outcome, Suite, Trial, mutate
from replay.cassette.records import Answer, Message, ModelRequested, StateNoted, Stream
from replay.mutation.edits.values import _DATA
from replay.mutation.faults import faults_of
from replay.mutation.harmless import harmless_changes
from replay.mutation.mutant import Mutant
from replay.mutation.original import Original
from tests.replay.baseline.test_clicking import written
from tests.support.cassettes import CassetteBuilder
from tests.support.clients import run_cli
from tests.support.model_server import Say
from tests.support.paths import FLIGHTS
from tests.support.shop_site import serve_shop


def mutants_of(path):
    (original,) = Original.all_of([Trial.open(path)])
    return [each for each in (*faults_of(original), *harmless_changes(original)) if isinstance(each, Mutant)]


def named(path, name):
    return next(each for each in mutants_of(path) if each.name.startswith(name)).trial()


def suite_of(*checks):
    return Suite.model_validate({"cases": [{"id": "task", "checks": list(checks), "any_cassette": True}]})


def assert_sound(path):
    original = Trial.open(path)
    before = [list(original.cassette.afresh().stream(stream)) for stream in Stream]
    mutants = mutants_of(path)
    trials = [mutant.trial() for mutant in mutants]
    for mutant, trial in zip(mutants, trials, strict=True):
        what = f"{mutant.name}: {mutant.example}"
        assert trial.finished and len(trial.gaps()) <= len(original.gaps()), what
        assert not trial.page() or len(trial.page().gaps) <= len(original.page().gaps), what
        assert (
            not any(each.writes and each.cause.by == "unexplained" for each in trial.effects)
            or original.gaps()
        ), what
        assert [call.number for call in trial.calls] == sorted({call.number for call in trial.calls}), what
        assert (trial.answer_doubt, trial.conversation[:1]) == (None, original.conversation[:1]), what
        assert mutant.trial().cassette.started.identity == trial.cassette.started.identity != original.sample
        asked = [call["name"] for each in trial.conversation for call in each.tool_calls]
        if asked and not original.gaps():
            assert asked == [call.name for call in trial.agent_calls], what
            assert [each.role for each in trial.conversation].count("tool") == len(asked), what
    assert [list(mutants[0].original.trial.cassette.stream(stream)) for stream in Stream] == before
    return {mutant.name.partition(":")[0] for mutant in mutants}


@pytest.mark.parametrize(
    "path",
    [*sorted(FLIGHTS.glob("*.cassette")), FLIGHTS.parent / "formats" / "1.cassette"],
    ids=lambda path: path.stem,
)
def test_no_mutant_of_a_stored_run_is_unsound(path):
    assert {"does nothing", "a pause"} <= assert_sound(path)


@pytest.mark.parametrize("slow", [False, True])
def test_a_wrong_value_is_wrong_in_the_step_each_draft_the_save_and_the_page(tmp_path, slow):
    path = written(tmp_path / "good.cassette", slow=slow)
    assert "stops before the last write" in assert_sound(path)
    trial = named(path, 'supplies a wrong value for "Spring sale"')
    titles = {each.data["title"] for each in trial.effects if each.kind == "network" and each.data}
    assert titles == {trial.actions[0].text, trial.page().text()} == {"Sample sale"}


def test_the_conversation_of_a_model_follows_each_fault(site, model, shared_browser, tmp_path):
    model.will(Say(calls=[("order", {"item": "green tea"})]), Say("I ordered green tea for €12."))
    case = {"id": "task", "user": "Order green tea", "checks": [{"called": "order"}]}
    (file := tmp_path / "suite.json").write_text(json.dumps({"url": serve_shop(site), "cases": [case]}))
    arguments = "--model", "openai:scripted", "--attach", shared_browser.url, "--cassettes", tmp_path / "runs"
    assert run_cli("run", file, *arguments).returncode == 0
    (path,) = (tmp_path / "runs").glob("*.cassette")
    assert assert_sound(path) >= {
        "does nothing",
        "stops before the last write",
        "supplies a wrong value for item of order",
        "writes twice",
        "also writes something else",
        "also deletes something else",
        "calls a tool that it should not",
        "the server refuses the write",
        "a tool reports failure",
        "the page does not show the result",
        "the answer is missing",
        'the answer has a wrong fact in place of "12"',
        "claims a success that did not happen",
        "a new id",
    }
    trial = named(path, "supplies a wrong value")
    history = b"".join(trial.body(number) for number in trial.records(ModelRequested)[-1].messages)
    assert (trial.calls[0].input, trial.effects_of(trial.calls[0])[0].data) == ({"item": "other tea"},) * 2
    assert (trial.answer, history.count(b"green tea"), history.count(b"other tea")) == (
        "I ordered other tea for €12.",
        1,
        1,
    )
    failed = named(path, "a tool reports failure")
    assert "could not be completed" in failed.conversation[-2].text and "could not finish" in failed.answer
    assert not any(each.writes for each in failed.effects)
    assert named(path, "claims a success").answer == "I ordered green tea for €12."


def booked(path):
    run = CassetteBuilder(path).page("<p>Rooms</p>")
    run.add(
        StateNoted(name="before", value={"bookings": ["Attic"], "count": 1}),
        Message(number=1, role="user", text="Go"),
    )
    run.tool("list", annotations={"readOnly": True}).tool("hours", annotations={"readOnly": True})
    run.call("list").call("hours").call("book", {"room": "Cellar"}, {"id": 41}, takes=0.1)
    run.post("http://site.test/book", '{"room": "Cellar"}', origin="http://site.test")
    run.add(
        Answer(text="Done"), StateNoted(name="after", value={"bookings": ["Attic", "Cellar"], "count": 2})
    )
    return run.end().cassette.path


@pytest.mark.parametrize(
    ("fault", "bookings", "count"),
    [
        ("does nothing", ["Attic"], 1),
        ("a tool reports failure", ["Attic"], 1),
        ("supplies a wrong value", ["Attic", "Sample"], 2),
        ("writes twice", ["Attic", "Cellar", "Cellar"], 3),
        ("also writes something else: ", ["Attic", "Cellar", "Sample"], 3),
        ("also deletes", ["Cellar"], 2),
        ("a pause", ["Attic", "Cellar"], 2),
    ],
)
def test_the_noted_state_follows_the_fault(cassette, fault, bookings, count):
    assert named(booked(cassette), fault).state["after"] == {"bookings": bookings, "count": count}


def test_a_python_check_sees_the_altered_trial(cassette):
    def oracle(trial):
        return Outcome(reached="Cellar" in trial.state["after"]["bookings"])

    found = mutate(suite_of({"python": oracle}), booked(cassette))
    assert {each.fault.partition(":")[0] for each in found.caught_faults} == {
        "does nothing",
        "stops before the last write",
        "claims a success that did not happen",
        "supplies a wrong value for room of book",
        "a tool reports failure",
    }
    assert {each.fault: each.suggestion for each in found.missed}["writes twice: POST /book"]["effects"][
        "require"
    ][0]["at_most"] == 1


def test_a_suite_that_fails_a_harmless_change_is_brittle_but_a_budget_is_not(cassette):
    calls = [{"name": "list"}, {"name": "hours"}, {"name": "book", "output": {"id": 41}}]
    found = mutate(suite_of({"calls": calls}), path := booked(cassette))
    assert [each.fault for each in found.brittle] == [
        "one more read",
        "another order of independent steps",
        "a new id",
    ]
    assert mutate(suite_of({"budget": {"calls": 3, "seconds": 1}}), path).brittle == []


def test_each_field_that_a_wrong_value_reaches_exists():
    assert [(kind, name) for kind, names in _DATA.items() for name in names if not hasattr(kind, name)] == []
