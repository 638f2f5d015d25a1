"""google-genai, calling functions that use Playwright: `genai_agent.py PROMPT`."""

import os
import sys

from google import genai
from playwright.sync_api import sync_playwright


def fill(selector: str, text: str) -> str:
    """Types into a field."""
    page.fill(selector, text)
    return "Typed."


def click(selector: str) -> str:
    """Clicks, and reads the page once it has changed."""
    before = page.inner_text("body")
    page.click(selector)
    page.wait_for_function("before => document.body.innerText !== before", arg=before)
    return page.inner_text("body")


with sync_playwright() as playwright, genai.Client() as client:
    page = playwright.chromium.connect_over_cdp(os.environ["CDP_URL"]).contexts[0].pages[0]
    chat = client.chats.create(model="gemini-3.8-flash", config={"tools": [fill, click]})
    print(chat.send_message(sys.argv[1]).text)
