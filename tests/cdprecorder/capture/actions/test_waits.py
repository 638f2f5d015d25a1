"""Actions that time out, and waits that end well."""

from cdprecorder import Trial
from replay.cassette.records import GaveUp
from replay.timeline import timeline_lines
from tests.support.timeouts import time_out

PAGE = """<button id=off disabled>Pay</button><input id=locked disabled><input id=name><p id=tray>Saving</p>
<div style="position: relative"><button id=under>Buy</button><div style="position: absolute; inset: 0"></div></div>
<script>const soon = (change) => { setTimeout(change, 300) }</script>"""


def test_a_timeout_is_noted_whatever_follows_it(recorded_page, site, cassette):
    with recorded_page(site.page(PAGE)) as page:
        time_out(lambda timeout: page.click("#off", timeout=timeout), "not enabled")
        page.keyboard.press("Escape")
        time_out(lambda timeout: page.click("#under", timeout=timeout), "intercepts pointer events")
        page.mouse.click(300, 300)
        time_out(lambda timeout: page.fill("#locked", "x", timeout=timeout), "not enabled")
        time_out(lambda timeout: page.click("#gone", timeout=timeout), "waiting for")
    trial = Trial.open(cassette)
    assert [(each.target, each.obstacle) for each in trial.records(GaveUp)] == [
        ("#off", "not ready"),
        ("#under", "covered"),
        ("#locked", "not ready"),
        ("#gone", "missing"),
    ]
    assert "#under: another element covered it" in "\n".join(timeline_lines(trial))


def test_a_wait_that_ends_well_is_not(recorded_page, site, cassette):
    with recorded_page(site.page(PAGE)) as page:
        for change, waits in (
            ("tray.remove()", lambda: page.wait_for_selector("#tray", state="detached")),
            ("off.disabled = false", lambda: page.click("#off")),
            ("locked.disabled = false", lambda: page.fill("#locked", "")),
            ("under.nextSibling.remove()", lambda: page.click("#under")),
            ("off.id = 'read'", lambda: page.inner_text("#read")),
            ("under.id = 'seen'", lambda: page.locator("#seen").scroll_into_view_if_needed()),
        ):
            page.evaluate(f"soon(() => {change})")
            waits()
    assert not Trial.open(cassette).records(GaveUp)
