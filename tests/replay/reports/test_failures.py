"""Failures by cause, the words on noise, and an audit's table."""

import json
from pathlib import Path

import pytest

from cdprecorder import grade, load_suite, write_report
from replay.reports import terminal
from replay.reports.comparisons import comparisons, offers
from replay.reports.examples import examples
from replay.reports.reading import read_report
from tests.support.cassettes import CassetteBuilder
from tests.support.grading import report_on
from tests.support.paths import AUDIT
from tests.support.planted import CAUSES, plant
from tests.support.reports import report, trials


@pytest.fixture(scope="module")
def hotel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hotel")
    planted = plant(folder, 200)
    return planted, grade(load_suite(folder / "suite.json"), folder / "runs", jobs=1)


def written(made, path):
    write_report(made, path)
    return path.read_text(encoding="utf-8")


def without(value, *fields):
    """As 0.1.0 wrote it."""
    if isinstance(value, dict):
        return {key: without(item, *fields) for key, item in value.items() if key not in fields}
    return [without(item, *fields) for item in value] if isinstance(value, list) else value


def test_each_planted_kind_is_one_group_across_cases_and_values(hotel, tmp_path):
    planted, made = hotel
    groups = json.loads(written(made, tmp_path / "report.json"))["failures"]
    found = {
        each["cause"].partition(" (")[0]: {Path(name).name for name in each["cassettes"]} for each in groups
    }
    assert found == {CAUSES[kind]: names for kind, names in planted.items()}
    assert [each["count"] for each in groups] == sorted(map(len, planted.values()), reverse=True)
    for each in groups:
        assert len(each["cases"]) == 3
        assert sum(each["cases"].values()) == sum(each["models"].values()) == each["count"]


def test_an_example_stands_beside_a_pass_of_its_case_and_tags(hotel):
    for shown in examples(hotel[1]):
        assert (shown.passing.case, shown.passing.tags) == (shown.trial.case, shown.trial.tags)
        assert (shown.check.verdict, shown.passing_check.verdict) == (shown.failure.verdict, "pass")


@pytest.mark.parametrize("extension", [".txt", ".md", ".html", ".xml", ".sarif", ".json"])
def test_each_format_has_the_groups_before_its_trials(hotel, tmp_path, extension):
    text, made = written(hotel[1], tmp_path / f"report{extension}"), hotel[1]
    for failure in made.failures:
        assert text.index(failure.cause) < text.index(failure.example.passing)
    assert min(text.index(failure.cause) for failure in made.failures) < text.index(".cassette")


def test_copies_and_cases_that_were_not_run_are_in_no_group():
    absent = trials("u", "other")
    absent[0].cassette = None
    made = report(trials("ff", recording="same"), trials("pue"), absent)
    assert [(each.verdict, each.count) for each in made.failures] == [
        ("fail", 1),
        ("error", 1),
        ("unknown", 1),
    ]


def test_a_report_without_subjects_is_grouped_by_its_messages_less_their_values(hotel, tmp_path):
    old = without(json.loads(written(hotel[1], tmp_path / "new.json")), "subject", "failures")
    (tmp_path / "old.json").write_text(json.dumps(old))
    causes = {each.cause: each.count for each in read_report(tmp_path / "old.json").failures}
    assert causes["calls: call book: input.room is …, expected …"] == len(hotel[0]["room"])
    assert sum(causes.values()) == sum(map(len, hotel[0].values()))


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ({"calls": [{"name": "pay"}, {"name": "book"}]}, "pay was never called"),
        ({"called": "pay"}, "pay was never called"),
        ({"calls": []}, "book was not expected"),
        ({"calls": [{"name": "book", "output": {"ok": True}}]}, "book: output.ok differs"),
        ({"call_count": {"book": 5}}, "the number of calls to book differs"),
        ({"budget": {"calls": 0}}, "over the budget of calls"),
        ({"valid_inputs": True}, "book: input.room breaks the schema"),
        ({"dom": {"selector": "p", "text": "none"}}, "the text of p differs"),
        ({"dom": {"selector": "h1", "text": "none"}}, "nothing matches h1"),
        ({"effects": {"require": [{"method": "PUT", "target": "/cart/7"}]}}, "PUT /cart/* never happened"),
        ({"effects": {"require": [{"url": "http://me:pw@a.test:81/v2"}]}}, "http://a.test/v2 never happened"),
    ],
)
def test_a_subject_holds_no_value(tmp_path, check, cause):
    builder = CassetteBuilder(tmp_path / "a.cassette").tool("pay")
    builder.tool("book", input_schema={"properties": {"room": {"type": "string"}}})
    trial = builder.call("book", {"room": 31}, {"ok": 32}).page("<p>33</p>").end()
    assert [each.cause for each in report([report_on(trial, check)]).failures] == [cause]


def test_tags_that_vary_are_offered_with_a_word_on_noise(hotel):
    found = {offer.tag: [each.real for each in offer.comparisons] for offer in offers(hotel[1])}
    assert found == {"model": [True], "seat": [False]}
    assert "--group-by model or --group-by seat" in terminal.render(hotel[1])


def test_the_best_of_many_groups_needs_more_evidence_than_a_chosen_baseline():
    runs = [trials("p" * n + "f" * (10 - n), tags={"m": f"m{n}"}) for n in (10, 9, 8, 5)]
    assert [each.real for each in comparisons(report(*runs, by=["m"], baseline="m10"))] == [
        True,
        False,
        False,
    ]
    assert not any(each.real for each in comparisons(report(*runs, by=["m"])))


@pytest.mark.parametrize("extension", [".txt", ".md", ".html"])
def test_an_audit_is_a_table_of_tools_with_the_dishonest_one_first(tmp_path, extension):
    made = grade(load_suite(AUDIT / "contract.json"), AUDIT)
    text = written(made, tmp_path / f"report{extension}")
    order = ["checkSeats", "POST:/api/holds", "bookFlight", "POST:/api/bookings", "getFareDetails"]
    assert sorted(order, key=text.index) == order
    assert "pass^k" not in text and "<details" not in text
    (tmp_path / "old.json").write_text(
        json.dumps(without(json.loads(written(made, tmp_path / "a.json")), "audit"))
    )
    assert [(each.name, each.effects) for each in read_report(tmp_path / "old.json").audit] == [
        (each.name, each.effects) for each in made.audit
    ]
