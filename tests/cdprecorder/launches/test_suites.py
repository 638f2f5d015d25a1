"""`record --each-test` on suites that know nothing of us."""

import sys

from cdprecorder import Trial
from tests.support.clients import run_cli
from tests.support.node import NODE_MODULES, needs_node


def recorded(folder):
    """By case: the pages that it loaded, and how it ended."""
    trials = {path.name: Trial.open(path) for path in folder.iterdir()}
    assert all(each.connected and each.case.split()[-1][-3:] in name for name, each in trials.items())
    return {
        each.case: ([one.sent.url.rpartition("?")[2] for one in each.requests], each.ended.reason)
        for each in trials.values()
    }


def test_pytest_gives_a_cassette_for_each_test(site, tmp_path):
    (tmp_path / "test_shop.py").write_text(f"""
import pytest
from playwright.sync_api import sync_playwright

@pytest.fixture(scope="session")
def page():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch().new_page()

def test_one(page):
    page.goto("{site.page("Shop")}?one")

def test_without_a_browser():
    pass

def test_two(page):
    page.goto("{site.url}/?two")
    assert False
""")
    suite = [
        sys.executable,
        "-m",
        "pytest",
        "--rootdir",
        tmp_path,
        "-c",
        "/dev/null",
        tmp_path / "test_shop.py",
    ]
    done = run_cli("record", "--each-test", "-o", tmp_path / "runs", "--", *suite)
    assert done.returncode == 1, done.stderr
    assert recorded(tmp_path / "runs") == {
        "test_shop.py::test_one": (["one"], "finished"),
        "test_shop.py::test_two": (["two"], "agent_failed"),
    }


@needs_node
def test_playwright_test_gives_a_cassette_for_each_test_of_each_worker(site, tmp_path):
    (tmp_path / "node_modules").symlink_to(NODE_MODULES)
    (tmp_path / "playwright.config.js").write_text(
        "module.exports = {fullyParallel: true, workers: 2, outputDir: 'out'}"
    )
    (tmp_path / "shop.spec.js").write_text(f"""
        const {{ test, expect }} = require("@playwright/test");
        test.describe("cart", () => {{
            for (const name of ["one", "two", "six"]) test(name, async ({{ page }}) => {{
                await page.goto("{site.page("Shop")}?" + name);
                expect(name).not.toBe("six");
            }});
        }});""")
    suite = ["node", NODE_MODULES / "@playwright/test/cli.js", "test", "-c", tmp_path]
    done = run_cli("record", "--each-test", "-o", tmp_path / "runs", "--", *suite)
    assert done.returncode == 1, done.stderr
    assert recorded(tmp_path / "runs") == {
        "shop.spec.js › cart › one": (["one"], "finished"),
        "shop.spec.js › cart › two": (["two"], "finished"),
        "shop.spec.js › cart › six": (["six"], "agent_failed"),
    }
