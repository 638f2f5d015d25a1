"""`cdprecorder check`, and the options of `grade` for reports and the gate."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from cdprecorder.cli import main
from tests.support.cassettes import CassetteBuilder

SUITE = """\
cases:
  - id: find
    checks:
      - calls: [name: search]
        extra_calls: true
      - never_called: book
"""
SCHEMA = {"type": "object", "required": ["to"]}


@pytest.fixture(autouse=True)
def baseline(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    Path("suite.yaml").write_text(SUITE)
    Path("old").mkdir()
    Path("new").mkdir()
    run("old/a").call("search", {"to": "Oslo"}).call("compare").end()
    assert cli("grade suite.yaml old -o old.json").exit_code == 0


def run(name, **options):
    return CassetteBuilder(Path(f"{name}.cassette"), **options).tool("search", input_schema=SCHEMA)


def cli(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


def codes():
    return [regression["code"] for regression in json.loads(Path("gate.json").read_text())["regressions"]]


def test_a_regression_is_written_everywhere_before_the_exit():
    run("new/a").call("search", {"to": "Oslo"}).call("book").end()
    cli("grade suite.yaml new -o new.json")
    Path("summary.md").write_text("earlier")
    assert cli("check new.json --against old.json -o gate.json -o gate.md").exit_code == 1
    assert codes()[0] == "safe_success_regressed"
    assert Path("summary.md").read_text() == "earlier\n" + Path("gate.md").read_text()
    assert cli("grade suite.yaml new --against old.json").exit_code == 1


def test_a_known_failure_passes_the_gate():
    run("new/a").call("compare").end()
    assert cli("grade suite.yaml new -o new.json").exit_code == 1
    assert cli("grade suite.yaml new --against new.json").exit_code == 0


def test_quality_comes_from_the_cassettes():
    line = "grade suite.yaml new --against old.json --gate-output gate.json"
    run("new/a").call("search", {"too": "Oslo"}).end()
    cli(line)
    assert codes() == ["argument_validity_regressed"]
    run("new/a").call("compare").end()
    cli(line)
    assert "selection_accuracy_regressed" in codes()
    CassetteBuilder(Path("new/a.cassette")).call("compare").end()
    cli(line)
    assert "capability_discovery_regressed" in codes()


def test_an_edit_to_the_suite_shows_the_verdicts_that_changed():
    Path("suite.yaml").write_text("# Only the layout differs.\n" + SUITE.replace("book", "'book'"))
    assert cli("grade suite.yaml old --against old.json").exit_code == 0
    Path("suite.yaml").write_text(SUITE.replace("book", "compare"))
    Path("old/a.cassette").rename("new/b.cassette")
    result = cli("grade suite.yaml new --against old.json")
    assert "pass → fail  find  new/b.cassette  never_called: compare was called" in result.stdout
    assert "case_definition_changed" in result.stdout
    assert "noise" not in result.stdout


def test_the_pass_rule_applies_to_each_group():
    for name, tool in (("a1", "search"), ("a2", "search"), ("b1", "book")):
        run(f"new/{name}", tags={"model": name[0]}).call(tool).end()
    assert cli("grade suite.yaml new --pass-rule majority").exit_code == 0
    assert cli("grade suite.yaml new --pass-rule majority --group-by model --baseline a").exit_code == 1


def test_sarif_points_at_the_line_of_the_check():
    run("new/a").call("search").call("book").end()
    cli("grade suite.yaml new -o report.sarif")
    (result,) = json.loads(Path("report.sarif").read_text())["runs"][0]["results"]
    place = {"artifactLocation": {"uri": "suite.yaml"}, "region": {"startLine": 6}}
    assert result["locations"] == [{"physicalLocation": place}]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: "", "is empty"),
        (lambda text: SUITE, "is not a JSON report"),
        (lambda text: text[:200], "is a damaged report"),
        (lambda text: '{"a":' * 100_000, "is a damaged report"),
        (lambda text: '{"cases": []}', "is not a report"),
        (lambda text: '{"schemaVersion": 1}', "another tool's file"),
        (lambda text: '{"format": 1, "regressions": []}', "the result of a check"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "upgrade cdprecorder"),
        (lambda text: text.replace('"verdict": "pass"', '"verdict": "ok"'), "trials[0].verdict"),
        (
            lambda text: '"verdict": "fail"'.join(text.rsplit('"verdict": "pass"', 1)),
            "not that of its checks",
        ),
    ],
)
def test_a_bad_report_is_one_line(change, message):
    Path("bad.json").write_text(change(Path("old.json").read_text()))
    result = cli("check bad.json --against old.json")
    (line,) = result.stderr.splitlines()
    assert (result.exit_code, message in line) == (2, True), line


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("check old/a.cassette --against old.json", "which a JSON report must be"),
        ("check old.json --against gone.json", "cannot read gone.json"),
        ("check old.json --against old.json --max-safe-regression nan", "finite"),
        ("check old.json --against old.json --group-by model", "no trial has the tag"),
        ("check old.json --against old.json -o old.json", "give the report another name"),
        ("grade suite.yaml old --against old.json -o ./old.json", "is the baseline"),
        ("grade suite.yaml old --max-token-ratio 2", "need --against"),
        ("grade suite.yaml old --baseline old.json", "use --against"),
    ],
)
def test_bad_usage(line, message):
    result = cli(line)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
