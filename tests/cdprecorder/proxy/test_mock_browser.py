import threading
from contextlib import contextmanager

import cdprecorder
from cdprecorder import BrowserOptions, Trial
from tests.support.clients import raw_client, until
from tests.support.mock_browser import MockBrowser


def act_on(client, tab):
    client.session = f"on-{tab}"
    return client.post("Page.reload")


@contextmanager
def recorded_tab(cassette):
    with (
        MockBrowser(["tab"], lambda *_: False) as browser,
        cdprecorder.record(cassette, browser=BrowserOptions(attach=browser.url)) as recorder,
        raw_client(recorder.cdp_ws_url) as client,
    ):
        client.send("Target.setAutoAttach")
        client.reply(act_on(client, "tab"))
        yield browser


def test_one_silent_tab_does_not_stall_the_other(cassette):
    with (
        MockBrowser(
            ["silent", "good"], lambda _, command: command.get("sessionId") == "on-silent"
        ) as browser,
        cdprecorder.record(cassette, browser=BrowserOptions(attach=browser.url)) as recorder,
        raw_client(recorder.cdp_ws_url) as client,
    ):
        client.send("Target.setAutoAttach")
        act_on(client, "silent")
        client.reply(act_on(client, "good"))
        browser.to_recorder("WebMCP.toolsAdded", "good", tools=[{"name": "found", "frameId": "good"}])
    trial = Trial.open(cassette)
    assert [tool.name for tool in trial.tools] == ["found"]
    assert {(gap.tab, gap.reason) for gap in trial.gaps()} == {
        ("silent", "a page never answered the recorder")
    }


def test_a_result_that_comes_before_its_call_is_kept(cassette):
    with recorded_tab(cassette) as browser:
        browser.to_recorder(
            "WebMCP.toolResponded", "tab", invocationId="1", status="Completed", output={"n": 1}
        )
        browser.to_recorder(
            "WebMCP.toolInvoked", "tab", invocationId="1", toolId="echo", frameId="tab", input="{}"
        )
    assert [(call.name, call.status, call.output) for call in Trial.open(cassette).calls] == [
        ("echo", "completed", {"n": 1})
    ]


def test_an_event_of_an_unknown_shape_leaves_a_gap_and_recording_goes_on(cassette):
    with recorded_tab(cassette) as browser:
        browser.to_recorder("WebMCP.toolInvoked", "tab", renamed="everything")
        browser.to_recorder("WebMCP.toolsAdded", "tab", tools=[{"name": "later", "frameId": "tab"}])
    trial = Trial.open(cassette)
    assert [gap.reason for gap in trial.gaps("calls")] == ["could not record WebMCP.toolInvoked (KeyError)"]
    assert [tool.name for tool in trial.tools] == ["later"]


def test_a_client_that_does_not_read_slows_the_browser_down(cassette):
    total, sent = 400, []

    def flood(socket, command):
        if command["method"] == "Mock.flood":
            for number in range(total):
                socket.send(f'{{"method":"Mock.event","params":{{"n":{number},"pad":"{"x" * 2**20}"}}}}')
                sent.append(number)

    with (
        MockBrowser([], flood) as browser,
        cdprecorder.record(cassette, browser=BrowserOptions(attach=browser.url)) as recorder,
        raw_client(recorder.cdp_ws_url, max_queue=1) as client,
    ):
        client.post("Mock.flood")
        until(lambda: sent)

        def stalled():
            before = len(sent)
            threading.Event().wait(0.3)
            return len(sent) == before

        until(stalled)
        assert len(sent) < total / 4
        assert [client.event("Mock.event")["n"] for _ in range(total)] == list(range(total))
