from cdprecorder import Trial
from cdprecorder.capture import unannounced
from cdprecorder.capture.capture import Capture
from cdprecorder.recording.recording import Recording
from tests.support.clients import raw_client, until
from tests.support.site import tool


def test_a_request_that_is_announced_at_the_last_moment_keeps_its_stack(
    site, cassette, recording, monkeypatch
):
    # The patches are a test double for a page whose events trail the browser's sight of the request.
    handle, flush_target, fetch_bodies = Capture.handle, Capture.flush_target, Recording._fetch_bodies
    held, ending = [], []

    def hold_back(capture, target, method, params):
        if method.startswith("Network.") and capture.calls.by_the_agent:
            held.append((target, method, params))
        else:
            handle(capture, target, method, params)

    def deliver_at_the_end(capture, *arguments):
        while ending and held:
            handle(capture, *held.pop(0))
        flush_target(capture, *arguments)

    async def fetch_at_the_end(recording, capture, tab, *, wrap_up):
        ending.extend([True] * wrap_up)
        await fetch_bodies(recording, capture, tab, wrap_up=wrap_up)

    monkeypatch.setattr(unannounced, "_ANNOUNCE_SECONDS", 600)
    monkeypatch.setattr(Capture, "handle", hold_back)
    monkeypatch.setattr(Capture, "flush_target", deliver_at_the_end)
    monkeypatch.setattr(Recording, "_fetch_bodies", fetch_at_the_end)
    url = site.page(tool("send", "navigator.sendBeacon('/last')"))
    with recording() as recorder, raw_client(recorder.cdp_ws_url) as client:
        client.open(url)
        client.call("send")
        until(lambda: "/last" in [hit.path for hit in site.hits])
    trial = Trial.open(cassette)
    assert [(each.calls, each.basis) for each in trial.effects if each.target == "/last"] == [((1,), "stack")]
