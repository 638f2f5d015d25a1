"""An audit of 20 tools, beside a plain Playwright loop that only calls them."""

import os
import sys
import tempfile
from pathlib import Path

from cdprecorder.browser.finder import find_browser
from tests.benchmarks.harness import CDPRECORDER, compare, seconds_to_run
from tests.support.audited_site import HONEST, READ_ONLY, by_tool
from tests.support.browsers import LOOPBACK_ONLY
from tests.support.site import Site, tool

TOOLS = [f"read{number}" for number in range(20)]
RUNS = int(os.environ.get("RUNS", 5))
LOOP = f"""
import sys
from playwright.sync_api import sync_playwright

program, url, *tools = sys.argv[1:]
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=program, args=["--enable-features=WebMCP", "{LOOPBACK_ONLY}"])
    for name in tools:
        context = browser.new_context()
        page = context.new_page()
        page.goto(url)
        page.webmcp.call_tool(name, {{}})
        page.wait_for_timeout(150)
        context.close()
"""


def main():
    with Site() as site, tempfile.TemporaryDirectory() as folder:
        url = site.page(
            "<p id=out></p>" + "".join(tool(name, HONEST["reads"], **READ_ONLY) for name in TOOLS)
        )
        audit = [CDPRECORDER, "audit", url, f"--browser-arg={LOOPBACK_ONLY}", "-o", "report.json"]
        ours, theirs = [], []
        for _ in range(RUNS):
            ours.append(seconds_to_run(*audit, cwd=folder))
            theirs.append(seconds_to_run(sys.executable, "-c", LOOP, find_browser(None), url, *TOOLS))
        assert by_tool(Path(folder, "report.json")).keys() == {None, *TOOLS}
        assert sum(hit.path.startswith("/read") for hit in site.hits) == 2 * RUNS * len(TOOLS)
    work = f"Audit {len(TOOLS)} tools, each in a new context"
    compare(work, ours, theirs, "a Playwright loop that records and grades nothing", 1 / 2)
