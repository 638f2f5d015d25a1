"""`cdprecorder mutate`, on the demo's stored runs."""

import json
import shutil

import pytest
from click.testing import CliRunner

from cdprecorder import load_suite
from cdprecorder.cli import main
from replay.cassette.records import Gap
from tests.support.cassettes import CassetteBuilder
from tests.support.model_server import ModelServer
from tests.support.paths import FLIGHTS

GOOD = FLIGHTS / "compares-fares.cassette"
CASE = "cases:\n- id: find-flight\n"
CHECKS = "  checks:\n  - called: searchFlights\n"


def run_cli(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def mutated(suite, *arguments, code=1):
    result = run_cli("mutate", suite, *arguments)
    assert result.exit_code == code, result.stdout + result.stderr
    return result


@pytest.fixture
def suite(tmp_path):
    (file := tmp_path / "suite.yaml").write_text(CASE + CHECKS)
    return file


def test_the_stronger_suite_misses_nothing_and_keeps_every_line(tmp_path):
    good, stronger = [GOOD, FLIGHTS / "clicks-through.cassette"], tmp_path / "stronger.yaml"
    found = json.loads(mutated(FLIGHTS / "suite.yaml", *good, "--json", "-o", stronger).stdout)
    suggestions = {miss["fault"]: miss["suggestion"] for miss in found["missed"]}
    assert suggestions["also deletes something else"] == {"no_effect": {"mutating": True}}
    assert suggestions['the answer has a wrong fact in place of "189"'] == {"answer": {"$contains": "189"}}
    assert "calls a tool that it should not: bookFlight" in [each["fault"] for each in found["caught_faults"]]
    assert (found["caught"], found["notes"]) == (
        len(found["caught_faults"]),
        ["no run was given for no-flight-fits, book-flight"],
    )
    lines = iter(stronger.read_text().splitlines())
    assert all(line in lines for line in (FLIGHTS / "suite.yaml").read_text().splitlines())
    assert " 0 missed" in mutated(stronger, *good, code=0).stdout
    assert "exists" in mutated(FLIGHTS / "suite.yaml", GOOD, "-o", stronger, code=2).stderr


@pytest.mark.parametrize(
    "text",
    [
        "cases: [{id: find-flight, checks: [{called: searchFlights},]}]  # mine",
        "cases:\n  - checks:\n      -  # well-known, mine\n        called: searchFlights\n    id: find-flight",
        "# żółw, mine\r\ncases:\r\n- id: find-flight\r\n  checks:\r\n  - judge: |\r\n      Go\r\n",
        CASE + "  checks: &shared  # mine\n  - called: searchFlights\n- {id: other, checks: *shared}\n",
        "cases:\n- {id: other, checks: &a [{called: searchFlights}]}\n- id: find-flight\n  checks: *a  # mine\n",
        "cases:\n- &base\n  id: other  # mine\n  checks: [{called: searchFlights}]\n- <<: *base\n  id: find-flight\n",
    ],
)
def test_checks_are_added_to_one_case_however_the_file_is_laid_out(suite, text):
    suite.write_bytes(text.encode())
    mutated(suite, GOOD, "-o", suite, "--force")
    counts = {case.id: len(case.checks) for case in load_suite(suite).cases}
    assert counts["find-flight"] > 5 and counts.get("other", 1) == 1 and "mine" in suite.read_text()


def test_another_tools_suite_becomes_one_of_ours(tmp_path):
    expected = [{"functionName": "searchFlights"}, *[{"functionName": "getFareDetails"}] * 2]
    asked = [{"role": "user", "type": "message", "content": "Go"}]
    (evals := tmp_path / "evals.json").write_text(
        json.dumps([{"name": "find-flight", "messages": asked, "expectedCall": expected}])
    )
    mutated(evals, GOOD, "-o", tmp_path / "ours.yaml", "-o", tmp_path / "ours.json")
    assert all(
        " 0 missed" in mutated(tmp_path / name, GOOD, code=0).stdout for name in ("ours.yaml", "ours.json")
    )


def test_a_ban_that_needs_it_brings_ignore_timer(suite, tmp_path):
    run = CassetteBuilder(tmp_path / "run.cassette").page("<p>Hi</p>").call("searchFlights")
    run.add(Gap(subjects=["network", "effects"], reason="a timer", cause="pending_work")).end()
    assert "needs `ignore: [timer]`" in mutated(suite, run.path, "-o", suite, "--force").stdout
    assert load_suite(suite).ignore[0].kind == "timer" and run_cli("grade", suite, run.path).exit_code == 0


def test_an_accepted_miss_needs_a_reason_and_does_not_change_the_case(suite):
    definition = load_suite(suite).cases[0].definition
    suite.write_text(CASE + CHECKS + "  accepted_misses: {'*': only a smoke test, dose nothing: a typo}\n")
    found = json.loads(mutated(suite, GOOD, "--json", code=0).stdout)
    assert {each["reason"] for each in found["accepted"]} == {"only a smoke test"}
    assert found["notes"] == ["`accepted_misses` has 'dose nothing', but no such fault is missed"]
    assert load_suite(suite).cases[0].definition == definition
    suite.write_text("accepted_misses: {calls a tool that it should not: it asks first}\n" + CASE + CHECKS)
    assert [each["fault"] for each in json.loads(mutated(suite, GOOD, "--json").stdout)["accepted"]] == [
        "calls a tool that it should not: bookFlight"
    ]
    suite.write_text(CASE + CHECKS + "  accepted_misses: {does nothing: ''}\n")
    assert "suite.yaml:5" in mutated(suite, GOOD, code=2).stderr


def test_a_run_that_does_not_pass_or_no_run_is_refused(tmp_path):
    told = mutated(FLIGHTS / "suite.yaml", FLIGHTS, code=2).stderr
    assert "books-unasked.cassette does not pass case 'find-flight'" in told and "bookFlight" in told
    assert "there is no *.cassette file" in mutated(FLIGHTS / "suite.yaml", tmp_path, code=2).stderr


def test_a_folder_without_a_run_of_some_case_is_undecided(suite, tmp_path):
    shutil.copy(GOOD, tmp_path)
    suite.write_text("accepted_misses: {'*': all}\n" + CASE + CHECKS + "- id: other\n")
    assert "no run was given for other" in mutated(suite, tmp_path, code=3).stdout


def test_recorded_text_stays_text_and_no_secret_is_printed(suite, tmp_path, monkeypatch):
    odd = "<script>x</script>\x1b[2J```|"
    run = (
        CassetteBuilder(tmp_path / "run.cassette").page("<p>Hi</p>").tool(odd).tool("a-Qw7Zx2Lm9Vb4Nc8Rt1Yp")
    )
    run.call("searchFlights").end()
    monkeypatch.setenv("SHOP_API_KEY", "Qw7Zx2Lm9Vb4Nc8Rt1Yp")
    files = [tmp_path / f"found.{suffix}" for suffix in ("html", "md", "json", "txt")]
    printed = mutated(suite, run.path, "-o", files[0], *(f"--report={file}" for file in files[1:])).stdout
    page, markdown, data, text = (file.read_text() for file in files)
    assert "&lt;script&gt;x" in page and "<script>x" not in page and "```` calls a tool" in markdown
    assert text == printed and {"never_called": odd} in [
        each["suggestion"] for each in json.loads(data)["missed"]
    ]
    mutated(suite, run.path, "-o", suite, "--force")
    assert not any(
        sign in each
        for each in (page, markdown, data, text, suite.read_text())
        for sign in ("\x1b", "Qw7Zx2")
    )


def test_baseline_ends_with_what_its_suite_would_miss(tmp_path):
    told = run_cli("baseline", GOOD, "-o", file := tmp_path / "suite.yaml").stderr
    assert "The suite would miss" in told and "find-flight: the answer is missing" in told
    assert told.endswith(f"cdprecorder mutate {file} {GOOD} -o {file} --force\n")


def ruling(verdict):
    return json.dumps({"reasoning": "Because.", "evidence": ["call:1"], "verdict": verdict})


@pytest.mark.parametrize(("verdict", "missed", "alarms"), [("pass", 1, 0), ("fail", 0, 1)])
def test_a_judge_that_always_says_the_same_is_shown_up(suite, tmp_path, monkeypatch, verdict, missed, alarms):
    """The judge is a test double."""
    suite.write_text(CASE + "  checks: [{judge: It offers a flight that fits.}]\n")
    run = shutil.copy(GOOD, tmp_path)
    monkeypatch.setenv("TEST_KEY", "sk-made-up-0123456789")
    assert "were not asked" in mutated(suite, run).stdout
    with ModelServer(default=ruling(verdict)) as server:
        judge = (
            "--judge-model=openai:scripted",
            f"--judge-base-url={server.url}/v1",
            "--judge-api-key-env=TEST_KEY",
        )
        first = mutated(suite, run, "--json", *judge)
        found = json.loads(first.stdout)
        assert first.stderr.startswith(f"Judge: {len(server.requests)} requests to make, 0 already stored.")
        assert any("VA215" in json.dumps(request) for request in server.requests)
        (rates,) = found["judges"]
        assert (rates["missed_faults"]["rate"], rates["false_alarms"]["rate"]) == (missed, alarms)
        assert rates["missed_faults"]["interval"][0] < rates["missed_faults"]["interval"][1]
        assert found["caught"] == 0  # failing a good run too catches nothing
        again = mutated(
            suite, run, *judge, "--report", tmp_path / "found.html", "--report", tmp_path / "found.md"
        )
    assert "missed faults (95%)" in again.stdout and "false alarms" in (tmp_path / "found.html").read_text()
    assert (
        found["mutants"] + 1 - int(again.stderr.split()[1]) > found["mutants"] - 4
    )  # one cites a call that it lacks
