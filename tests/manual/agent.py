"""The reader's `agent.py`: a scripted agent that works in the page that it is given."""

import json
import os
import urllib.request

from playwright.sync_api import sync_playwright

NOTES = (
    {"state": {"bookings": 0}, "name": "before"},
    {"state": {"bookings": 1}},
    {"answer": "NW101 fits."},
)

with sync_playwright() as playwright:
    page = playwright.chromium.connect_over_cdp(os.environ["CDP_URL"]).contexts[0].pages[0]
    if page.url == "about:blank":
        page.goto(os.environ["FLIGHT_SITE"])
    page.webmcp.call_tool("searchFlights", {"to": "London"})
    for note in NOTES:
        urllib.request.urlopen(os.environ["CDPRECORDER_NOTES_URL"], json.dumps(note).encode()).close()
