"""A report format is one file and one line."""

from pathlib import Path

from tests.support.clients import run_cli
from tests.support.source_copy import extend_source


def test_a_new_format_is_offered_and_written(run, tmp_path):
    extend_source(
        tmp_path,
        file=Path(__file__).with_name("toy_report.py"),
        at="replay/reports/toy_report.py",
        registry="replay/reports/files.py",
        before='    ".json":',
        line='    ".toy": "replay.reports.toy_report",',
    )
    (tmp_path / "suite.yaml").write_text("cases: [{id: find, checks: [called: search]}]")
    run.call("search").end()

    done = run_cli("grade", "suite.yaml", run.path, "-o", "report.toy", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "report.toy").read_text() == "find is a pass\n"
    assert ".toy" in run_cli("grade", "--help", cwd=tmp_path).stdout
