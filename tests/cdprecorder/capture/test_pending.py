"""Work that a step leaves on a timer is waited for, or is a gap."""

import pytest

from cdprecorder import Trial
from tests.support.grading import report_on

NO_WRITE = {"no_effect": {"mutating": True}}
ENDINGS = {
    "the client leaves": lambda page: None,
    "the tab closes": lambda page: page.close(),
    "the context closes": lambda page: page.context.close(),
}


def saving_after(site, delay, more=""):
    site["/app.js"] = (
        f"go.onclick = () => {{ setTimeout(() => fetch('/save', {{method: 'POST'}}), {delay}); {more} }}"
    )
    return site.page("<button id=go>Go</button><p id=toast></p><script src=/app.js></script>")


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_short_timer_is_waited_for(recorded_page, site, cassette, ending):
    with recorded_page(saving_after(site, 300)) as page:
        page.click("#go")
        ENDINGS[ending](page)
    trial = Trial.open(cassette)
    assert [each.cause.steps for each in trial.effects if each.target == "/save"] == [("action:2",)]
    assert trial.gaps("network", "effects") == []


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_long_timer_is_a_gap_that_the_suite_can_settle(recorded_page, site, cassette, ending):
    with recorded_page(saving_after(site, 30_000)) as page:
        page.click("#go")
        ENDINGS[ending](page)
    trial = Trial.open(cassette)
    assert [(gap.cause, gap.source) for gap in trial.gaps()] == [("pending_work", f"{site.url}/app.js")]
    assert trial.cassette.last_time < 10
    assert report_on(trial, NO_WRITE).verdict == "unknown"
    assert report_on(trial, NO_WRITE, ignore=["timer"]).verdict == "pass"


@pytest.mark.parametrize("ending", ["the client leaves", "the context closes"])
def test_the_final_page_is_the_one_that_the_agent_left(recorded_page, site, cassette, ending):
    toast = "toast.append('Saved'); setTimeout(() => toast.remove(), 600)"
    with recorded_page(saving_after(site, 700, toast)) as page:
        page.click("#go")
        ENDINGS[ending](page)
    trial = Trial.open(cassette)
    assert "/save" in [each.target for each in trial.effects]
    assert [each.text for each in trial.page().select("#toast")] == ["Saved"]
