"""Work that a step leaves on a timer is waited for, or is a gap."""

import asyncio

import pytest
from aiohttp import web

from cdprecorder import Trial
from tests.support.grading import report_on
from tests.support.site import never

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


SAVE = "const save = () => fetch('/save', {method: 'POST'}), sleep = (ms) => new Promise((r) => setTimeout(r, ms));"
PUT_OFF = {
    "an interval counts down": "let n = 5; const id = setInterval(() => --n || (clearInterval(id), save()), 200)",
    "a loop counts down": "for (let n = 5; n; n--) await sleep(200); save()",
    "a long chain counts down": "let n = 80; const turn = () => (--n ? setTimeout(turn, 15) : save()); turn()",
    "a task has a delay": "scheduler.postTask(save, {delay: 800})",
    "an answer is awaited": "await fetch('/slow'); save()",
}


async def slow(_):
    await asyncio.sleep(0.8)
    return web.Response()


def on_a_click(site, work):
    return site.page(
        f"<button id=go>Go</button><script>{SAVE} go.onclick = async () => {{ {work} }}</script>"
    )


@pytest.mark.parametrize("way", PUT_OFF)
def test_other_ways_to_put_a_write_off_are_waited_for(recorded_page, site, cassette, way):
    site["/slow"] = slow
    with recorded_page(on_a_click(site, PUT_OFF[way])) as page:
        page.click("#go")
    trial = Trial.open(cassette)
    assert "/save" in [each.target for each in trial.effects]
    assert report_on(trial, NO_WRITE).verdict != "pass"


@pytest.mark.parametrize("work", ["setInterval(() => {}, 100)", "await fetch('/never')"])
def test_work_that_a_click_began_and_that_never_ends_is_a_gap(recorded_page, site, cassette, work):
    site["/never"] = never
    with recorded_page(on_a_click(site, work)) as page:
        page.click("#go")
        page.close()
    trial = Trial.open(cassette)
    assert report_on(trial, NO_WRITE).verdict == "unknown"
    assert report_on(trial, NO_WRITE, ignore=["timer"]).verdict == "pass"


def test_a_timer_that_a_page_sets_on_loading_is_a_gap_unless_that_is_the_start_page(
    recorded_page, site, cassette
):
    url = site.page(f"<button id=go>Go</button><script>{SAVE} setTimeout(save, 30000)</script>")
    with recorded_page(url):
        pass
    trial = Trial.open(cassette)
    assert report_on(trial, NO_WRITE).verdict == "unknown"
    assert report_on(trial.starting_at(url), NO_WRITE).verdict == "pass"


@pytest.mark.parametrize(
    "ticking", ["setInterval(() => {}, 50)", "(async () => { for (;;) await sleep(50) })()"]
)
def test_what_has_ticked_since_a_page_loaded_is_no_gap(recorded_page, site, cassette, ticking):
    with recorded_page(site.page(f"<button id=go>Go</button><script>{SAVE} {ticking}</script>")) as page:
        page.click("#go")
    assert Trial.open(cassette).gaps() == []


def test_a_loop_is_the_loadings_though_a_step_came_during_its_first_sleep(recorded_page, site, cassette):
    loop = "const slept = new Promise((go) => (async () => { for (;;) go(await sleep(400)) })())"
    with recorded_page(site.page(f"<button id=go>Go</button><script>{SAVE} {loop}</script>")) as page:
        page.click("#go")
        page.evaluate("() => slept")
    assert Trial.open(cassette).gaps() == []


def test_a_page_in_another_process_keeps_the_stacks_of_its_timers(recorded_page, site, cassette):
    other_site = saving_after(site, 30_000).replace("127.0.0.1", "localhost")
    with recorded_page(site.page("<p>First</p>", "/first")) as page:
        page.goto(other_site)
        page.click("#go")
    pending = [gap.source for gap in Trial.open(cassette).gaps() if gap.cause == "pending_work"]
    assert pending == [other_site.rstrip("/") + "/app.js"]
