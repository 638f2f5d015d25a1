"""Each format, read back by a parser of its own."""

import json
import re
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from replay.gate.comparison import compare
from replay.reports import terminal
from replay.reports.files import FORMATS, write_report
from replay.reports.reading import read_report
from replay.reports.trial_report import TrialReport
from replay.verdicts import CheckResult, Violation
from tests.support.reports import report, trials

HOSTILE = (
    "::error::x </title></pre><img src=x onerror=\"document.title='owned'\"> ]]> \x1b[2J\x00\x9b\u202e\ufffe"
    "\n::set-output name=a::b\r\n##[error]x # h | c \\| `` ` [a](http://a.test) **b** @all {0}"
)


def rendered(made, extension):
    with tempfile.TemporaryDirectory() as folder:
        write_report(made, path := Path(folder, f"report{extension}"))
        return path.read_bytes().decode()


@pytest.fixture(params=["alone", "gated"])
def hostile(request):
    text = HOSTILE
    check = CheckResult("fail", text, [text], "calls", {text: text}, [text], 0.5, {text: 0.5})
    check.violations = [Violation("FORBIDDEN_EFFECT", text, [text], text)]
    trial = TrialReport(text, text, "fail", [check], {text: text}, score=0.5)
    if request.param == "alone":
        return report([trial, trial], suite=text, by=[text], baseline=text)
    trial.harms, trial.tools = [text], {text: "new:new"}
    made = report([trial, replace(trial, recording="same")], suite=text, by=[text], baseline=text)
    before = trials("p", text, tags={text: text}, recording="same", tools={text: "old:old"})
    return made.gated(compare(made, report(before)))


@pytest.mark.parametrize("extension", FORMATS)
def test_an_empty_report_is_written_and_is_not_green(extension):
    assert re.search('unknown|0/0|0 trials|"executionSuccessful": false', rendered(report(), extension))


@pytest.mark.parametrize("extension", [".txt", ".md", ".xml", ".html", ".svg"])
def test_no_control_character_gets_through(hostile, extension):
    assert not re.search("[\x00-\x09\x0b-\x1f\x9b\u202e\ufffe]", rendered(hostile, extension))


def test_no_command_reaches_a_ci_log(hostile):
    assert not re.search(r"(?m)^\s*::|##\[", rendered(hostile, ".txt"))


def test_markdown_holds_recorded_text_in_code_spans(hostile):
    blocks = MarkdownIt("commonmark").enable("table").parse(rendered(hostile, ".md"))
    spans = [span for block in blocks for span in block.children or []]
    assert {span.type for span in spans} == {"text", "code_inline"}
    assert not any("@all" in span.content or "img" in span.content for span in spans if span.type == "text")
    assert any("# h | c \\| `` ` [a]" in span.content for span in spans)


def test_json_is_read_back_as_it_was(hostile, tmp_path):
    write_report(hostile, tmp_path / "report.json")
    assert read_report(tmp_path / "report.json") == hostile


def test_junit_follows_the_pass_rule_and_skips_nothing(hostile):
    made = report(trials("ppf", "a"), trials("pff", "b"), trials("u", "c"), pass_rule="majority")
    suite = ElementTree.fromstring(rendered(made, ".xml")).find("testsuite")
    assert [(test.get("name"), test[0].tag) for test in suite] == [
        ("a", "system-out"),
        ("b", "failure"),
        ("c", "error"),
    ]
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert "]]>" in ElementTree.fromstring(rendered(hostile, ".xml")).find(".//failure").text


def test_sarif_has_a_result_for_each_violation(hostile):
    (run,) = json.loads(rendered(hostile, ".sarif"))["runs"]
    of_checks = [result for result in run["results"] if "gate" not in result["properties"]]
    assert [result["ruleId"] for result in of_checks] == ["FORBIDDEN_EFFECT"] * 2
    assert r"\[a\](http://a.test) **b** @all {{0}}" in run["results"][-1]["message"]["text"]


def test_the_badge_shows_what_is_undecided():
    badge = ElementTree.fromstring(rendered(report(trials("ppu")), ".svg"))
    assert "2/3 passed, 1 unknown" in badge.itertext()


def test_many_trials_are_short_in_a_terminal_and_whole_in_a_file():
    made = report(trials("f" * 500), trials("e", "rare"))
    short = terminal.render_short(made, colour=False)
    assert len(short.splitlines()) < 80
    assert "1 × why (error)\n        cases: rare (1)\n        example: 0.cassette" in short
    assert all("499.cassette" in rendered(made, extension) for extension in (".txt", ".html", ".xml"))


def test_the_page_is_inert_without_its_content_policy(hostile, playwright, shared_browser):
    browser = playwright.chromium.connect_over_cdp(shared_browser.url)
    context = browser.new_context(bypass_csp=True)
    try:
        page = context.new_page()
        page.set_content(rendered(hostile, ".html"))
        assert page.title().removeprefix("gate: ").startswith("fail")
        assert page.locator("img, script").count() == 0
        assert "<img src=x" in page.locator(".values pre").first.text_content()
        assert page.locator(page.locator(".matrix a").get_attribute("href")).count() == 1
    finally:
        context.close()
        browser.close()
