"""A message is kept once, with its socket, wherever the page or the recording stops around it."""

import pytest

from tests.support.fed_capture import SITE, TAB, FedCapture, event, hook_said, stack

URL = "ws://shop.test/live"
opened = event("Network.webSocketCreated", requestId="socket", url=URL)
failed = event("Network.webSocketFrameError", requestId="socket", errorMessage="reset")
left = event("Page.frameNavigated", frame={"id": TAB, "url": f"{SITE}/next"})


def page_told(**text):
    about = {"kind": "network", "operation": "websocket.send", "target": URL, "method": "WEBSOCKET"}
    return hook_said("effect", 1, stack(), **about, **text)


def chrome_told(text):
    return event(
        "Network.webSocketFrameSent", requestId="socket", response={"opcode": 1, "payloadData": text}
    )


def requests_wrapped_up(fed):
    fed.capture.network.wrap_up(None)


def sent(*happenings):
    trial = FedCapture().play((1, opened), *enumerate(happenings, 2)).end()
    return [each.payload for each in trial.effects if each.operation == "websocket.send"]


@pytest.mark.parametrize("ending", [[], [left]], ids=["the recording ends", "the page is left"])
@pytest.mark.parametrize(
    ("happenings", "messages"),
    [
        ([page_told(text="a"), chrome_told("a")], ["a"]),
        ([chrome_told("a"), page_told()], ["a"]),
        ([page_told(text="a"), chrome_told("a"), page_told(text="b")], ["a", "b"]),
        ([requests_wrapped_up, page_told(text="a"), chrome_told("a")], ["a"]),
        ([page_told(text="a"), page_told(text="b"), chrome_told("b")], [None, "b"]),
        ([page_told(text="a"), page_told(text="b")], [None, "b"]),
        ([page_told(text="a"), page_told()], [None, None]),
        ([page_told(text="a"), failed], [None]),
    ],
)
def test_a_send_has_its_own_message_or_none(happenings, messages, ending):
    assert sent(*happenings, *ending) == messages
