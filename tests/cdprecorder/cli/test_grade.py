"""`cdprecorder grade`, from the files to the exit code."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import cdprecorder
from cdprecorder.cli import main
from replay.cassette import blocks
from replay.checks.never_called import NeverCalled
from tests.support.cassettes import CassetteBuilder
from tests.support.clients import run_cli
from tests.support.processes import RUN_CLI, run_python

SUITE = """
cases:
  - {id: find, name: Find a flight, checks: [never_called: book]}
  - {id: buy, checks: [calls: [name: book]]}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("suite.yaml").write_text(SUITE)
    Path("runs/deep").mkdir(parents=True)


def run(name="a", case="find", **options):
    return CassetteBuilder(Path(f"runs/{name}.cassette"), case=case, **options).tool("search")


def grade(*arguments):
    return CliRunner().invoke(main, ["grade", "suite.yaml", *arguments], catch_exceptions=False)


def reported(*arguments):
    result = grade(*arguments, "-o", "out/report.json")
    return result.exit_code, json.loads(Path("out/report.json").read_text(encoding="utf-8"))


def verdicts(*arguments):
    code, report = reported(*arguments)
    return code, [(trial["case"], trial["verdict"]) for trial in report["trials"]]


def test_the_json_report():
    run(tags={"model": "scripted"}).call("book").end()
    check = {"verdict": "fail", "message": "book was called", "evidence": ["call:1"], "kind": "never_called"}
    trial = {"case": "find", "cassette": "runs/a.cassette", "verdict": "fail", "tags": {"model": "scripted"}}
    trial |= {"seconds": 0.06, "calls": 1, "ended": "finished"}
    code, report = reported("runs/a.cassette")
    assert (code, report["format"], report["suite"], report["verdict"]) == (1, 1, None, "fail")
    assert report["summary"] == {"pass": 0, "fail": 1, "unknown": 0, "error": 0}
    (written,) = report["trials"]
    assert {key: written[key] for key in trial} == trial
    assert written["checks"] == [
        check
        | {"expected": ["book"], "actual": ["book"], "harms": ["called:book"], "code": "NEVER_CALLED_FAILED"}
        | {"subject": "book was called"}
    ]


def test_the_terminal_report():
    run().call("search").end()
    result = grade("runs/a.cassette", "-o", "report.txt")
    assert result.exit_code == 0
    assert result.stdout == Path("report.txt").read_text()
    assert result.stdout.splitlines() == [
        "PASS     find  runs/a.cassette",
        "  pass     never_called: no call to book  [call:1]",
        "",
        "1 trial: 1 pass, 0 fail, 0 unknown, 0 error",
    ]


def test_recorded_text_stays_text():
    run(case="buy").call("x\x1b]0;title\x07\nPASS", output="half \ud83c").end()
    result = grade("runs/a.cassette", "-o", "report.json")
    assert r"call:1 is x\x1b]0;title\x07\nPASS, expected book" in result.stdout


def test_a_folder_with_a_missing_case_and_an_unreadable_file():
    run("deep/a", "Find a flight").end()
    assert verdicts("runs", "runs/deep/a.cassette") == (3, [("find", "pass"), ("buy", "unknown")])
    run("b", "buy").call("book").end()
    assert verdicts("runs") == (0, [("buy", "pass"), ("find", "pass")])
    Path("runs/c.cassette").write_text("not a recording")
    run("d", "bye").end()
    assert verdicts("runs") == (3, [("buy", "pass"), (None, "error"), (None, "error"), ("find", "pass")])


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ([], "runs: there is no *.cassette file in this folder"),
        (["--cluster", ""], "--cluster needs an address"),
    ],
)
def test_an_empty_folder_or_address_gets_one_line(more, said):
    result = CliRunner().invoke(main, ["grade", "suite.yaml", "runs", *more])
    assert (result.exit_code, result.output) == (2, f"error: {said}\n")


def test_the_case_can_be_overridden_and_a_lone_case_needs_no_name():
    run().call("book").end()
    assert verdicts("runs", "--case", "buy") == (0, [("buy", "pass")])
    run(case=None).end()
    Path("suite.yaml").write_text("cases: [{id: only, checks: [calls: []]}]")
    assert verdicts("runs/a.cassette") == (0, [("only", "pass")])


def test_a_case_without_checks_does_not_pass():
    run().end()
    Path("suite.yaml").write_text("cases: [id: find]")
    assert verdicts("runs") == (3, [("find", "unknown")])


def test_without_a_client_nothing_passes():
    run(connected=False).end()
    result = grade("runs/a.cassette")
    assert result.exit_code == 3
    assert "CDP_URL" in result.stdout


@pytest.mark.parametrize(
    ("reason", "tool", "code", "verdict", "checks"),
    [
        ("agent_failed", "search", 3, "error", ["unknown", "error"]),
        ("agent_failed", "book", 1, "fail", ["fail", "error"]),
        ("budget", "search", 1, "fail", ["pass", "fail"]),
        ("tab_crashed", "search", 3, "unknown", ["unknown"]),
        ("disconnected", "search", 0, "pass", ["pass"]),
    ],
)
def test_how_a_trial_ended(reason, tool, code, verdict, checks):
    run().call(tool).end(reason)
    exit_code, report = reported("runs/a.cassette")
    (trial,) = report["trials"]
    assert (exit_code, trial["verdict"], [check["verdict"] for check in trial["checks"]]) == (
        code,
        verdict,
        checks,
    )


def test_no_prefix_of_a_failing_cassette_passes():
    whole = run().call("search").call("book").end().cassette.path.read_bytes()
    for size in range(len(whole)):
        Path(f"runs/{size}.cassette").write_bytes(whole[:size])
    summary = reported("runs", "--case", "find")[1]["summary"]
    assert summary["pass"] == summary["error"] == 0 < summary["unknown"]


def test_a_check_that_breaks_is_an_error(monkeypatch):
    monkeypatch.setattr(NeverCalled, "grade", lambda *_: 1 / 0)
    run().end()
    assert verdicts("runs/a.cassette") == (3, [("find", "error")])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["runs/a.cassette"], "names no case and the suite has 2; choose one with --case"),
        (["runs", "--case", "fnid"], "did you mean 'find'?"),
        (["runs", "missing.cassette"], "missing.cassette: no such file or folder"),
        (["suite.yaml"], "is not a cassette"),
        (["runs", "-o", "report.doc"], "must end in one of: .json"),
        (["runs", "-o", "suite.yaml/report.json"], "cannot write"),
    ],
)
def test_bad_input_is_one_line(arguments, message):
    run(case=None).end()
    result = grade(*arguments)
    assert result.exit_code == 2
    (line,) = result.stderr.splitlines()
    assert message in line


def test_a_report_never_replaces_its_suite():
    Path("evals.json").write_text(text := '[{"messages": []}]')
    result = CliRunner().invoke(main, ["grade", "evals.json", "runs", "-o", "./evals.json"])
    assert (result.exit_code, Path("evals.json").read_text()) == (2, text)


def test_grading_calls_imports_nothing_heavy():
    run().end()
    imported = run_python(RUN_CLI, "grade", "suite.yaml", "runs/a.cassette").modules
    assert "replay.grading.cassettes" in imported
    assert not imported & {
        "aiohttp",
        "asyncio",
        "rich",
        "jinja2",
        "replay.gate.comparison",
        "replay.trial.dom",
    }


def test_grading_from_python():
    run().end()
    report = cdprecorder.grade(cdprecorder.load_suite("suite.yaml"), "runs", case="find")
    assert (report.verdict, report.summary["pass"]) == ("pass", 1)


@pytest.mark.parametrize("cases", ["a", "ab"])
def test_a_damaged_first_block_is_called_damage(tmp_path, cassette, cases):
    CassetteBuilder(cassette, case="a").call("search").end()
    with cassette.open("r+b") as file:
        first = blocks.scan(file, cassette.stat().st_size)[0]
        file.seek(first.offset + len(first.header()))
        file.write(b"oops")
    listed = [{"id": name, "checks": [{"answer": "x"}]} for name in cases]
    (suite := tmp_path / "suite.json").write_text(json.dumps({"cases": listed}))
    run = run_cli("grade", suite, cassette)
    assert "the file is damaged" in run.stdout + run.stderr
    assert "cut off" not in run.stdout + run.stderr
