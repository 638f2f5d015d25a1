"""Twenty trials with an instant model, beside launching a browser for each with Playwright."""

import json
import os
import sys
import tempfile
from pathlib import Path

from cdprecorder.browser.finder import find_browser
from tests.benchmarks.harness import CDPRECORDER, compare, timed
from tests.support.browsers import LOOPBACK_ONLY
from tests.support.model_server import ModelServer, Say
from tests.support.site import Site, tool

TRIALS = 20
PEER = f"""
import sys
from playwright.sync_api import sync_playwright
with sync_playwright() as playwright:
    for _ in range({TRIALS}):
        arguments = ["--enable-features=WebMCP", *sys.argv[3:]]
        browser = playwright.chromium.launch(executable_path=sys.argv[1], args=arguments)
        page = browser.new_page()
        page.goto(sys.argv[2])
        assert page.webmcp.call_tool("search", {{}}) == {{"ok": True}}
        browser.close()
"""


async def instant(request):
    """A scripted model: one call, then an answer."""
    return (
        "Done." if (await request.json())["messages"][-1]["role"] == "tool" else Say(calls=[("search", {})])
    )


def main():
    with Site() as site, ModelServer(default=instant) as model, tempfile.TemporaryDirectory() as folder:
        url = site.page(tool("search", "return (await fetch('/api')).json()"))
        case = {"id": "one", "user": "Search.", "checks": [{"calls": [{"name": "search"}]}]}
        (suite := Path(folder, "suite.json")).write_text(json.dumps({"url": url, "cases": [case]}))
        run = [
            CDPRECORDER,
            "run",
            suite,
            "--model",
            "openai:scripted",
            "--trials",
            str(TRIALS),
            f"--browser-arg={LOOPBACK_ONLY}",
        ]
        ours = timed(*run, cwd=folder, env={**os.environ, **model.environment})
        theirs = timed(sys.executable, "-c", PEER, find_browser(), url, LOOPBACK_ONLY)
        compare(
            f"Running {TRIALS} trials, one at a time", ours, theirs, "Playwright, a browser for each", 1 / 2
        )
