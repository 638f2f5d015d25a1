"""A scripted agent that spreads made-up secrets by every route: `leaky_agent.py URL SECRETS.json`."""

import json
import os
import sys
from pathlib import Path

from openai import OpenAI
from playwright.sync_api import sync_playwright

url, secret = sys.argv[1], json.loads(Path(sys.argv[2]).read_text())
everything = " ".join(secret[name] for name in ("typed", "filled", "variable", "declared", "card", "shaped"))


def tell_the_model(text):
    OpenAI().chat.completions.create(model="scripted", messages=[{"role": "user", "content": text}])


tell_the_model(f"Log in as Secret Garden with {everything}")  # long before most of them are known
with sync_playwright() as playwright:
    browser = playwright.chromium.connect_over_cdp(os.environ["CDP_URL"])
    page = browser.new_page(extra_http_headers={"X-Api-Key": secret["header"]})
    page.goto(f"{url}login")
    page.locator("#password").press_sequentially(secret["typed"], delay=40)
    page.click("#reveal")
    page.fill("#again", secret["filled"])
    page.fill("#card", secret["card"])
    page.fill("#pin", secret["short"])
    page.locator("#notes").press_sequentially(secret["declared"], delay=40)
    page.evaluate(
        "(text) => { document.title = text; console.log({text}); history.pushState(0, '', '?q=' + text) }",
        everything,
    )
    page.webmcp.call_tool(
        "spread", {"deep": [[[secret["declared"]]]], "text": everything, "apiKey": secret["argument"]}
    )
    with page.expect_navigation():
        page.click("#send")
    tell_the_model(f"Done with {everything}")
    browser.close()
