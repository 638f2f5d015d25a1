"""Every format tells what the gate and the exit code tell."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from cdprecorder import Grouping, Policy, read_report
from cdprecorder.audit.results import Change
from cdprecorder.cli import main
from cdprecorder.cli.gate_options import open_gate
from cdprecorder.cli.report_options import Reporting
from replay.reports.files import FORMATS
from tests.support.cassettes import CassetteBuilder

SUITE = "cases: [{id: find, checks: [called: search]}, {id: buy, checks: [called: search]}]"
OUTPUTS = " ".join(f"-o out{extension}" for extension in FORMATS)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    Path("suite.yaml").write_text(SUITE)


def record(folder, tool=None, model="a", **letters):
    Path(folder).mkdir(exist_ok=True)
    for case, each in letters.items():
        for number, letter in enumerate(each):
            run = CassetteBuilder(
                Path(folder, f"{case}-{model}{number}.cassette"), case=case, tags={"model": model}
            )
            run.tool("search", **tool or {}).call("search" if letter == "p" else "other").end()


def cli(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


def out(extension):
    return Path(f"out{extension}").read_text()


@pytest.mark.parametrize("command", ["grade suite.yaml new", "check new.json"])
@pytest.mark.parametrize(
    ("before", "after", "status", "code"),
    [
        ({"find": "ppf", "buy": "f"}, {"find": "pff", "buy": "f"}, "pass", 0),
        ({"find": "pp", "buy": "p"}, {"find": "p", "buy": "p"}, "fail", 1),
        ({"find": "p", "buy": "f"}, {"find": "f", "buy": "f"}, "fail", 1),
        ({"find": "f"}, {"find": "f"}, "unknown", 3),
    ],
)
def test_every_format_starts_with_the_gate(command, before, after, status, code):
    record("old", **before)
    record("new", **after)
    for name in ("old", "new"):
        cli(f"grade suite.yaml {name} -o {name}.json")
    done = cli(f"{command} --against old.json {OUTPUTS}")
    assert done.exit_code == code
    for text in (done.stdout, out(".txt")):
        assert text.split()[:2] == [status.upper(), "gate:"]
    heading = out(".md").splitlines()[0]
    assert (heading.startswith("## Regression gate"), heading.split()[-1]) == (True, status)
    assert f"<title>gate: {status}" in out(".html")
    assert f"agent evals: gate {status}" in out(".svg")
    assert ("#1a7f37" in out(".svg")) == (code == 0)
    junit = ElementTree.fromstring(out(".xml"))
    assert junit.find(".//testcase").get("name") == "regression gate"
    assert (junit.get("failures") != "0", junit.get("errors") != "0") == (code == 1, code == 3)
    (run,) = json.loads(out(".sarif"))["runs"]
    assert run["properties"]["gate"]["status"] == status
    assert any(result["level"] == "error" for result in run["results"]) == bool(code)
    assert all(result["locations"] for result in run["results"])
    if command.startswith("grade"):
        written = json.loads(out(".json"))
        assert (list(written)[1], written["gate"]["status"], written["verdict"]) == ("gate", status, status)
        assert read_report("out.json").exit_code == code


def test_the_exact_rule_has_a_flag():
    record("old", find="ppf", buy="p")
    record("new", find="pff", buy="p")
    cli("grade suite.yaml old -o old.json")
    line = "grade suite.yaml new --against old.json --exact"
    assert (cli(line).exit_code, cli(f"{line} --max-safe-regression 0.4").exit_code) == (1, 0)


@pytest.mark.parametrize(
    ("tool", "part"), [({"description": "Finds."}, "description"), ({"input_schema": {}}, "schema")]
)
def test_a_changed_tool_is_noted(tool, part):
    record("old", find="p", buy="p")
    record("new", tool, find="p", buy="p")
    cli("grade suite.yaml old -o old.json")
    done = cli("grade suite.yaml new --against old.json -o out.json")
    assert done.exit_code == 0
    assert read_report("out.json").gate.notes == [f"the {part} of the tool search changed, in buy, find"]


def test_copies_count_once():
    record("runs", find="pff", buy="p")
    for name in "xy":
        shutil.copy("runs/find-a0.cassette", f"runs/{name}.cassette")
    assert cli(f"grade suite.yaml runs --pass-rule majority {OUTPUTS}").exit_code == 1
    report = read_report("out.json")
    assert (report.copies, str(report.stats.passed), len(report.trials)) == (2, "2/4", 6)
    for extension in (".txt", ".md", ".html", ".xml", ".sarif"):
        assert "2 cassettes are copies of others" in out(extension)


def test_a_case_that_a_group_never_ran_is_not_run():
    record("runs", find="p", buy="p")
    record("runs", model="b", find="p")
    assert cli(f"grade suite.yaml runs --group-by model --baseline a {OUTPUTS}").exit_code == 3
    assert [str(group.stats.passed) for group in read_report("out.json").groups] == ["2/2", "1/1"]
    for extension in (".txt", ".md", ".html", ".xml", ".svg"):
        assert ("not run" in out(extension), "0/1" in out(extension)) == (True, False)


def test_an_audits_changed_effects_are_regressions_of_its_reports():
    record("runs", find="p", buy="p")
    cli("grade suite.yaml runs -o old.json")
    reporting = Reporting([Path("out.xml")], Grouping(), open_gate(Path("old.json"), Policy(), []))
    changes = [Change("save has changed", ["+ network:POST:/save"]), Change("peek is new")]
    assert reporting.deliver(read_report("old.json"), [each.as_regression() for each in changes]) == 1
    assert ElementTree.fromstring(out(".xml")).find(".//failure").text.splitlines()[1:3] == [
        "tool_effects_changed: save has changed; + network:POST:/save",
        "tool_effects_changed: peek is new",
    ]
