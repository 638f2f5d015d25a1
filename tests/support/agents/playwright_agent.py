"""A scripted agent. Its only tie to the recorder is CDP_URL."""

import json
import os
import sys

from playwright.sync_api import sync_playwright

with sync_playwright() as playwright:
    browser = playwright.chromium.connect_over_cdp(os.environ["CDP_URL"])
    page = browser.new_page()
    page.goto(sys.argv[1])
    output = page.webmcp.call_tool("add", {"a": 2, "b": 3})
    page.fill("#note", "thanks")
    page.click("#save")
    print(json.dumps({"tools": [tool["name"] for tool in page.webmcp.tools()], "output": output}))
    browser.close()
