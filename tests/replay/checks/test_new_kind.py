"""A kind of check is one file and one line."""

import json
from pathlib import Path

from tests.support.clients import run_cli
from tests.support.processes import run_python
from tests.support.source_copy import extend_source


def test_a_new_kind_is_graded_described_and_exported(run, tmp_path, monkeypatch):
    extend_source(
        tmp_path,
        file=Path(__file__).with_name("toy_check.py"),
        at="replay/checks/toy_check.py",
        registry="replay/checks/kinds.py",
        before="from replay.checks.",
        line="from replay.checks.toy_check import FirstCall as FirstCall",
    )
    monkeypatch.chdir(tmp_path)
    Path("suite.yaml").write_text("cases: [{id: a, checks: [first_call: search, first_call: book]}]")
    run.call("search").call("book").end()

    done = run_cli("grade", "suite.yaml", run.path, "-o", "report.json")
    assert done.returncode == 1, done.stderr
    assert "first_call: began with search" in done.stdout
    [trial] = json.loads(Path("report.json").read_text())["trials"]
    assert [(check["kind"], check["expected"], check["verdict"]) for check in trial["checks"]] == [
        ("first_call", "search", "pass"),
        ("first_call", "book", "fail"),
    ]

    assert run_cli("init", "new.yaml", "--schema").returncode == 0
    [schema] = tmp_path.glob("*schema.json")
    assert "first_call" in json.loads(schema.read_text())["$defs"]["FirstCall"]["properties"]
    assert run_python("from cdprecorder import *; print(FirstCall.kind)").stdout == "first_call\n"
