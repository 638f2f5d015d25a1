"""Every target is recorded from its first request, even when the recorder is slow."""

import asyncio
import os
from collections import Counter

import pytest
from aiohttp import web

import cdprecorder
from cdprecorder import Trial
from cdprecorder.browser.connection import Connection
from tests.support.busy_site import SENDERS, all_have_reported, busy_site
from tests.support.clients import raw_client, until
from tests.support.site import FRAME_ANSWERS, tool


def assert_nothing_is_lost(site, cassette):
    trial = Trial.open(cassette)
    recorded = Counter("/" + request.url.split("/", 3)[3] for request in trial.requests)
    # Chrome checks a service worker for updates by itself.
    served = Counter(hit.path for hit in site.hits if hit.headers.get("Cache-Control") != "max-age=0")
    assert not served - recorded
    assert [recorded[f"/hello/{name}"] for name in SENDERS] == [1] * len(SENDERS)
    assert trial.gaps("network", "calls", "effects") == []


@pytest.fixture
def slow_recorder(monkeypatch):
    """Everything that the recorder says to Chrome arrives 300 ms late."""

    async def write_late(connection):
        while True:
            batch = [await connection._outgoing.get()]
            await asyncio.sleep(0.3)
            while not connection._outgoing.empty():
                batch.append(connection._outgoing.get_nowait())
            for message in batch:
                await connection._socket.send_str(message)

    monkeypatch.setattr(Connection, "_write", write_late)


@pytest.mark.parametrize("run", range(int(os.environ.get("TARGET_RUNS", 3))))
def test_popups_frames_and_workers_lose_no_request(recorded_page, site, cassette, run):
    with recorded_page(busy_site(site)) as page:
        until(lambda: page.title() is not None and all_have_reported(site))
    assert_nothing_is_lost(site, cassette)


def test_a_slow_recorder_loses_no_request_of_playwrights(slow_recorder, recorded_page, site, cassette):
    with recorded_page(busy_site(site)) as page:
        until(lambda: page.title() is not None and all_have_reported(site))
    assert_nothing_is_lost(site, cassette)


def test_a_slow_recorder_loses_no_request_of_a_tab_created_with_a_url(slow_recorder, site, cassette):
    with cdprecorder.record(cassette) as recorder, raw_client(recorder.cdp_ws_url) as client:
        client.send("Target.createTarget", url=busy_site(site))
        until(lambda: all_have_reported(site))
    assert_nothing_is_lost(site, cassette)


def test_the_agents_own_set_up_still_reaches_a_popup(recorded_page, site):
    site.page("<script>window.seen = window.prepared</script>", "/popup")
    with recorded_page(site.page("")) as page:
        page.context.add_init_script("window.prepared = 'yes'")
        with page.expect_popup() as opened:
            page.evaluate("void open('/popup')")
        opened.value.wait_for_load_state()
        assert opened.value.evaluate("seen") == "yes"


def test_calls_in_frames_and_in_several_contexts(recorded_page, site, cassette):
    site.page("<p>inside</p>" + tool("framed", "await fetch('/framed'); return origin"), "/frame")
    url = site.page(
        f"<iframe src=/frame></iframe><iframe allow=tools src='{site.other_site}/frame'></iframe>"
    )
    with recorded_page(url) as page:
        while not all(
            frame.evaluate(FRAME_ANSWERS.format("window")) for frame in page.main_frame.child_frames
        ):
            page.reload()
        other = page.context.browser.new_context().new_page()
        other.goto(f"{site.url}/frame")
        for frame in (other.main_frame, *page.main_frame.child_frames):
            frame.webmcp.call_tool("framed", {})
    trial = Trial.open(cassette)
    assert [call.output for call in trial.calls] == [site.url, site.url, site.other_site]
    assert [len(trial.effects_of(call)) for call in trial.calls] == [1, 1, 1]
    assert [element.text for element in trial.page().select("p", pierce=True)] == ["inside", "inside"]
    assert trial.gaps() == []


def test_a_client_follows_a_tabs_frames_only_once_they_have_arrived(recorded_client, site):
    """Chrome would otherwise, now and then, leave a cross-site frame paused for ever."""

    async def slowly(_):
        await asyncio.sleep(0.3)
        return web.Response(text="<p>Framed</p>", content_type="text/html")

    site["/slow"] = slowly
    with recorded_client(site.page("<iframe id=frame></iframe>")) as client:
        client.evaluate(f"frame.src = '{site.other_site}/slow'")
        until(lambda: "/slow" in [hit.path for hit in site.hits])
        client.send("Target.setAutoAttach", autoAttach=True, waitForDebuggerOnStart=True, flatten=True)
        attached = client.event(
            "Target.attachedToTarget", lambda each: each["targetInfo"]["type"] == "iframe"
        )
    assert not attached["waitingForDebugger"]


def test_a_frame_whose_window_was_touched_before_it_loaded_is_recorded(site, cassette, recorded_page):
    site.page("<button onclick=\"this.textContent = 'Gone'; localStorage.went = 1\">Go</button>", "/frame")
    with recorded_page(site.page("<iframe src=/frame></iframe><script>frames[0].early = 1</script>")) as page:
        page.frame_locator("iframe").locator("button").click()
    trial = Trial.open(cassette)
    assert trial.page().text() == "Gone"
    [click] = [action for action in trial.actions if action.kind == "click"]
    assert (click.text, click.reached.node in trial.page().document(click.reached.frame)) == ("Go", True)
    assert [effect.kind for effect in trial.effects_of(click) if effect.writes] == ["storage"]
