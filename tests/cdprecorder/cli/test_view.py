import os
import signal
import subprocess

import pytest
from playwright.sync_api import expect

from replay.reports.trial_report import TrialReport
from replay.verdicts import CheckResult
from replay.viewer.index import render_index
from tests.support.cassettes import CassetteBuilder
from tests.support.clients import CLI, http, run_cli
from tests.support.planted import CAUSES, plant
from tests.support.reports import report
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


def test_an_index_groups_filters_and_keeps_its_filters(tmp_path, tab):
    planted = plant(tmp_path, 60)
    run_cli("view", "runs", "--suite", "suite.json", "-o", "index.html", cwd=tmp_path)
    tab.goto((tmp_path / "index.html").as_uri())
    names = tab.locator("#trials li:visible a")
    failed = set().union(*planted.values())
    every = [f"run-{number}.cassette" for number in range(1, 61)]
    expect(names).to_have_text(sorted(every, key=lambda name: name not in failed))
    expect(tab.locator(".cause")).to_have_count(len(planted))
    expect(tab.locator(".tiles .pass dd")).to_have_text(str(60 - len(failed)))

    group = tab.locator(".cause", has=tab.locator(".words", has_text=CAUSES["room"]))
    group.evaluate("group => { group.open = true }")
    group.get_by_role("button").click()
    wrong_room = [name for name in every if name in planted["room"]]
    expect(names).to_have_text(wrong_room)
    names.last.click()
    expect(tab.get_by_role("link", name="All trials")).to_be_visible()
    tab.go_back()
    expect(names).to_have_text(wrong_room)
    tab.get_by_label("Search").fill(wrong_room[0].upper())
    tab.reload()
    expect(names).to_have_text(wrong_room[:1])
    tab.get_by_label("verdict").select_option(label=f"pass ({60 - len(failed)})")
    expect(tab.get_by_role("status")).to_have_text("0 of 60")

    tab.get_by_text("Group by model").click()
    expect(tab.locator(".noise:visible")).to_contain_text("The difference is more than noise")
    tab.set_viewport_size({"width": 390, "height": 800})
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390
    tab.get_by_role("link", name="Open side by side").first.click()
    expect(tab.get_by_role("button", name="Side by side")).to_have_attribute("aria-pressed", "true")


def test_an_index_of_ten_thousand_lays_out_few_rows_and_gives_the_failed_check(tmp_path, tab):
    checks = [CheckResult("unknown", "a doubt", [], "calls"), CheckResult("fail", "<i>why</i>", [], "dom")]
    paths = [tmp_path / f"{number}.cassette" for number in range(10_000)]
    made = report([TrialReport("a", str(path), "fail", checks, recording=path.stem) for path in paths])
    (tmp_path / "index.html").write_text(render_index(tmp_path, paths, made, {}, {}), encoding="utf-8")
    tab.goto((tmp_path / "index.html").as_uri())
    rows = tab.locator("#trials > li:not([hidden])")
    expect(rows).to_have_count(200)
    tab.locator("#more").click()
    expect(rows).to_have_count(1200)
    tab.locator("input").fill("9999.cassette")
    expect(rows.locator("p").first).to_have_text("<i>why</i>")
    expect(rows).to_contain_text([f"cdprecorder view {paths[-1]}"])


def test_failures_in_a_report_lead_to_the_viewer(runs, tab):
    run_cli("grade", "suite.yaml", "runs", "-o", "my report.html", cwd=runs)
    assert len(list(runs.glob("my report-trials/*"))) == 1
    for name in ("the number in #total", "dom:1"):
        tab.goto((runs / "my report.html").as_uri())
        tab.get_by_role("link", name=name).first.click()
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
    assert (runs / "report.html").read_text().count("cdprecorder view ") == 55  # 53 trials, 2 examples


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
