import os
import signal
import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.cassettes import CassetteBuilder
from tests.support.clients import CLI, http, run_cli
from tests.support.viewer import viewer_tab

SUITE = """
cases:
  - id: buy
    checks:
      - never_called: refund
      - dom: {selector: "#total", number: {$lt: 10}}
"""


@pytest.fixture
def runs(tmp_path):
    (tmp_path / "suite.yaml").write_text(SUITE)
    (tmp_path / "runs").mkdir()
    for name, total in (("cheap", 5), ("dear #1", 50)):
        builder = CassetteBuilder(tmp_path / "runs" / f"{name}.cassette", case="buy")
        builder.call("add").page(f"<p id=total>{total}</p>").end()
    return tmp_path


@pytest.fixture
def tab(playwright, shared_browser):
    with viewer_tab(playwright, shared_browser) as opened:
        yield opened


def expect_the_failure(tab):
    expect(tab.locator(".verdict pre")).to_contain_text(['"$lt": 10', "50"])
    expect(tab.locator(".matches")).to_contain_text('text "50"')


def test_a_file_opens_on_the_first_failed_check(runs, tab):
    done = run_cli("view", "runs/dear #1.cassette", "--suite", "suite.yaml", "-o", "out.html", cwd=runs)
    assert (done.returncode, done.stdout) == (0, "out.html\n")
    tab.goto((runs / "out.html").as_uri())
    expect_the_failure(tab)


def test_a_folder_gets_an_index_with_failures_first(runs, tab):
    (runs / "runs" / "broken.cassette").write_text("not one")
    run_cli("view", "runs", "--suite", "suite.yaml", "-o", "index.html", cwd=runs)
    tab.goto((runs / "index.html").as_uri())
    expect(tab.locator(".pill")).to_have_text(["error", "fail", "pass"])
    tab.get_by_role("link").first.click()
    expect_the_failure(tab)


def test_failures_in_a_report_lead_to_the_viewer(runs, tab):
    run_cli("grade", "suite.yaml", "runs", "-o", "my report.html", cwd=runs)
    assert len(list(runs.glob("my report-trials/*"))) == 1
    for name in ("the number in #total", "dom:1"):
        tab.goto((runs / "my report.html").as_uri())
        tab.get_by_role("link", name=name).click()
        expect_the_failure(tab)
    tab.get_by_role("link", name="All trials").click()
    expect(tab).to_have_url((runs / "my report.html").as_uri())
    run_cli("grade", "suite.yaml", "runs/cheap.cassette", "-o", "my report.html", cwd=runs)
    assert not list(runs.glob("my report-trials/*"))


def test_a_report_gets_at_most_fifty_viewers_and_commands_for_the_rest(runs):
    for number in range(52):
        CassetteBuilder(runs / "runs" / f"{number}.cassette", case="buy").call("refund").end()
    run_cli("grade", "suite.yaml", "runs", "-o", "report.html", cwd=runs)
    assert len(list(runs.glob("report-trials/*"))) == 50
    assert (runs / "report.html").read_text().count("cdprecorder view ") == 53


def status_of(url, **headers):
    return http(url, headers=headers)[0]


def test_it_serves_without_a_display_and_only_to_the_printed_address(runs):
    env = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and name != "BROWSER"}
    with subprocess.Popen(
        [*CLI, "view", "runs"], cwd=runs, env=env, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            url = server.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:")
            assert [status_of(url + page) for page in ("", "2", "3")] == [200, 200, 404]
            assert status_of(url.partition("token")[0]) == 401
            assert status_of(url, Host="other.test") == 500
            assert status_of(url, Origin="http://other.test") == 403
            (runs / "runs" / "cheap.cassette").unlink()
            assert status_of(url + "1") == 410
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.cassette"], "no such file"),
        (["suite.yaml"], "is not a cassette"),
        (["runs", "--case", "buy"], "--case needs --suite"),
        (["runs", "--against", "runs/cheap.cassette"], "not a folder"),
        (["runs/cheap.cassette", "-o", "runs/cheap.cassette"], "must end in .html"),
    ],
)
def test_bad_input_gets_one_line(runs, arguments, cause):
    done = run_cli("view", *arguments, cwd=runs)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert cause in done.stderr
