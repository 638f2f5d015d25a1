"""Passes that would hold of nothing, or that rest on what was removed."""

import pytest

from cdprecorder import grade, load_suite
from replay.cassette.records import Message, Navigated
from tests.support.cassettes import TAB, CassetteBuilder


def verdicts(trial, *checks):
    (suite := trial.cassette.path.with_name("suite.yaml")).write_text(
        f"cases: [{{id: a, checks: [{', '.join(checks)}]}}]"
    )
    return [check.verdict for check in grade(load_suite(suite), trial.cassette.path).trials[0].checks]


@pytest.mark.parametrize(
    "seen",
    [
        Navigated(tab=TAB, frame=TAB, url="about:blank"),
        Navigated(tab=TAB, frame=TAB, url="http://x/", failed=True),
    ],
)
def test_a_run_that_reached_no_site_passes_nothing(cassette, seen):
    trial = CassetteBuilder(cassette).add(seen).end()
    assert verdicts(trial, "{never_called: book}", "{calls: [{name: search}]}") == ["unknown", "fail"]


def test_a_redacted_id_or_class_settles_no_selector_that_it_could_fit(cassette):
    trial = CassetteBuilder(cassette).page('<p id="card-[redacted:1]" class="big [redacted:1]"></p>').end()
    checks = (
        f"{{dom: {{selector: '{css}', exists: false}}}}"
        for css in (".declined", "#card-declined", "#other", ".big")
    )
    assert verdicts(trial, *checks) == ["unknown", "unknown", "pass", "fail"]


def test_a_frame_that_was_not_recorded_unsettles_a_search_of_frames(cassette):
    frame = Navigated(tab=TAB, frame="inner", parent=TAB, url="http://x/")
    trial = CassetteBuilder(cassette).page("<iframe></iframe>").add(frame).end()
    checks = (f"{{dom: {{selector: p, exists: false, pierce: {pierce}}}}}" for pierce in ("true", "false"))
    assert verdicts(trial, *checks) == ["unknown", "pass"]


def test_an_example_in_the_prompt_is_not_the_answer(cassette):
    example = [
        Message(number=1, role="assistant", text="Booked!"),
        Message(number=2, role="user", text="Now you"),
    ]
    assert CassetteBuilder(cassette).add(*example).end().answer is None
    reply, thanks = (
        Message(number=3, role="assistant", text="No.", model_call=1),
        Message(number=4, role="user"),
    )
    assert CassetteBuilder(cassette).add(*example, reply, thanks).end().answer == "No."
