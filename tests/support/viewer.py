"""Opening the viewer in Chromium."""

import base64
from contextlib import contextmanager

from playwright.sync_api import expect

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)

expect.set_options(timeout=20_000)  # the usual five seconds are too few on a busy machine


@contextmanager
def viewer_tab(playwright, browser):
    """Fails if the viewer throws, or asks the network for anything over HTTP but its own page."""
    connection = playwright.chromium.connect_over_cdp(browser.url)
    tab = connection.new_page(viewport={"width": 1366, "height": 800})
    tab.set_default_timeout(15_000)
    faults = []
    tab.on("pageerror", faults.append)
    tab.on(
        "response", lambda got: got.url.startswith("http") and got.url != tab.url and faults.append(got.url)
    )
    try:
        yield tab
    finally:
        connection.close()
    assert not faults


def rebuilt(tab):
    """The frame of the rebuilt page, once it is drawn."""
    expect(tab.locator("[aria-busy]")).to_have_count(0)
    return tab.frame_locator(".stage iframe")


def matches(tab, selector, pierce=False):
    """What the selector box shows, line by line."""
    rebuilt(tab)
    tab.get_by_label("pierce").set_checked(pierce)
    tab.get_by_label("Selector").fill(selector)
    return [" ".join(line.split()) for line in tab.locator(".matches > *").all_inner_texts()]
