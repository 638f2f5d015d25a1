"""A scripted agent that clicks: `stockroom_agent.py URL [SECONDS_A_STEP]`. With no `CDP_URL`, it launches a browser.

Prints the seconds that its work took.
"""

import os
import sys
import time

from playwright.sync_api import expect, sync_playwright

url, thinking = sys.argv[1], float(sys.argv[2]) if sys.argv[2:] else 0


def step(move, *arguments):
    time.sleep(thinking)  # stands for a model
    move(*arguments)


with sync_playwright() as playwright:
    if "CDP_URL" in os.environ:
        browser = playwright.chromium.connect_over_cdp(os.environ["CDP_URL"])
    else:
        browser = playwright.chromium.launch(
            executable_path=os.environ["BROWSER"], args=[os.environ["RULES"]]
        )
    context = browser.new_context()
    start = time.perf_counter()
    if trace := os.environ.get("TRACE"):  # the path of a `trace.zip` to write
        context.tracing.start(snapshots=True)
    page = context.new_page()
    step(page.goto, url)
    step(page.get_by_label("User").fill, "ada")
    step(page.get_by_label("Password").fill, os.environ["STOCK_PASSWORD"])
    step(page.get_by_role("button", name="Sign in").click)
    for part in (7, 120, 280, 45):
        step(page.get_by_label(f"Edit Part {part}", exact=True).click)
        step(page.locator("#stock").fill, str(part + 1000))
        step(page.locator("#save").click)
        expect(page.locator("#notice")).to_have_text(f"Saved Part {part}")
    if trace:
        context.tracing.stop(path=trace)
    print(time.perf_counter() - start)
    browser.close()
