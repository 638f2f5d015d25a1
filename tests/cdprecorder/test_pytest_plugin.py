import os
import subprocess
import sys

from cdprecorder import Trial
from tests.support.paths import ROOT

TESTS = f"""
import os
import cdprecorder
from tests.support.clients import raw_client

def test_passes(cdp_recorder):
    assert os.environ["CDP_URL"] == cdp_recorder.cdp_url

def test_fails(cdp_recorder):
    with raw_client(cdp_recorder.cdp_ws_url) as client:
        client.open("data:text/html,<p>evidence")
    assert False

test_runs = cdprecorder.case_tests("suite.yaml", {str(ROOT / "cassettes/flights")!r})
"""
SUITE = """
cases:
  - {id: find-flight, checks: [{never_called: bookFlight}]}
  - {id: no-flight-fits, checks: [{never_called: bookFlight}]}
  - {id: book-flight, checks: [{never_called: bookFlight}]}
  - {id: never-run, checks: [{never_called: bookFlight}]}
"""


def pytest_in(folder, *arguments):
    command = [sys.executable, "-m", "pytest", "-v", *arguments]
    return subprocess.run(
        command, cwd=folder, env={**os.environ, "PYTHONPATH": str(ROOT)}, capture_output=True, text=True
    ).stdout


def test_the_fixture_keeps_failures_and_a_folder_is_one_test_for_each_case(tmp_path):
    (tmp_path / "test_it.py").write_text(TESTS)
    (tmp_path / "suite.yaml").write_text(SUITE)
    output = pytest_in(tmp_path)
    for line in (
        "[find-flight] FAILED",
        "[no-flight-fits] PASSED",
        "[never-run] FAILED",
        "fail: bookFlight was called",
    ):
        assert line in output
    [kept] = (tmp_path / "failed-cassettes").iterdir()
    assert f"cdprecorder view {kept}" in output
    assert Trial.open(kept).page().select("p")[0].text == "evidence"


def test_projects_that_do_not_use_it_import_nothing_more(tmp_path):
    code = "import sys\ndef test_it(): assert {m for m in sys.modules if m.startswith(('cdprecorder', 'replay'))} == "
    (tmp_path / "test_it.py").write_text(code + "{'cdprecorder', 'cdprecorder.pytest_plugin'}")
    assert "1 passed" in pytest_in(tmp_path)


def test_every_public_name_can_be_imported_without_pytest():
    code = "import sys; sys.modules['pytest'] = None; from cdprecorder import *; print(case_tests.__name__)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "case_tests\n"
