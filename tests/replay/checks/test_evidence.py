"""A finding is doubted by the gaps in what was read for it, and by no others."""

import pytest

from cdprecorder import Called, Trial
from replay.cassette.records import SUBJECTS
from replay.checks.finding import Finding
from replay.grading.check import grade_check
from replay.grading.trial import grade_trial
from replay.suites.model import Suite
from tests.replay.checks.toy_check import FirstCall


@pytest.mark.parametrize(("name", "verdict"), [("search", "pass"), ("book", "fail")])
@pytest.mark.parametrize("subject", SUBJECTS)
def test_a_check_that_forgets_gaps_is_safe(run, name, verdict, subject):
    result = grade_check(FirstCall(first_call=name), run.gap(subject).call("search").end())
    assert result.verdict == ("unknown" if subject == "calls" else verdict)
    assert result.message.startswith("began with search")


def test_a_check_is_given_the_suites_settings(run, monkeypatch):
    def grade(_, evidence):
        return Finding(True, f"{evidence.settings.start_url} {len(evidence.settings.ignore)}")

    monkeypatch.setattr(Called, "grade", grade)
    case = {"id": "a", "url": "b", "checks": [{"called": "look"}]}
    suite = Suite(url="http://site.test/a/", ignore=["storage"], cases=[case])
    assert (
        grade_trial(suite, suite.cases[0], run.call("look").end()).checks[0].message
        == "http://site.test/a/b 1"
    )


@pytest.mark.parametrize(
    ("read", "doubted"),
    [
        (lambda trial: isinstance(trial, Trial), []),
        (lambda trial: trial.calls_to("look"), ["tools", "calls"]),
        (lambda trial: trial.page(), ["dom"]),
        (lambda trial: trial.state, []),
        (lambda trial: trial.actions, ["actions", "moves"]),
        (lambda trial: trial.effects, ["calls", "actions", "moves", "network", "effects"]),
        (lambda trial: trial.cassette, list(SUBJECTS)),
    ],
)
def test_a_python_check_is_doubted_by_what_it_read(run, graded, read, doubted):
    trial = run.call("look").gap("dom").end()

    def verdict(subject):
        def move_the_gap(records):
            for record in records:
                if hasattr(record, "subjects"):
                    record.subjects = [subject]
            return records

        return graded({"python": lambda trial: read(trial) is not False}, trial.edited(move_the_gap)).verdict

    assert {subject: verdict(subject) for subject in SUBJECTS} == {
        subject: "unknown" if subject in doubted else "pass" for subject in SUBJECTS
    }


def test_a_note_may_be_missing_from_a_run_that_was_cut_off(run, graded):
    check = {"python": lambda trial: "error" not in trial.state}
    assert graded(check, run.call("look").cut_off()).verdict == "unknown"
