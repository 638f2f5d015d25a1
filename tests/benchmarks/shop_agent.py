"""A scripted Playwright agent: `shop_agent.py URL`. Prints the seconds that its work took."""

import os
import sys
import time

from playwright.sync_api import sync_playwright

url, trace = sys.argv[1], os.environ.get("TRACE")  # the path of a `trace.zip` to write
with sync_playwright() as playwright:
    browser = playwright.chromium.connect_over_cdp(os.environ["CDP_URL"])
    context = browser.new_context()
    if trace:
        context.tracing.start(snapshots=True)
    page = context.new_page()
    start = time.perf_counter()
    page.goto(url)
    for number in range(20):
        found = page.webmcp.call_tool("search", {"query": f"thing{number}"})
        page.webmcp.call_tool("add", {"id": found[0]["id"]})
        page.fill("#note", f"note {number}")
        page.click("#save")
    if trace:
        context.tracing.stop(path=trace)
    context.close()  # a recorder collects what it still needs here
    print(time.perf_counter() - start)
