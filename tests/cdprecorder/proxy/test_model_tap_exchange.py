"""One request and its reply pass the tap unchanged, and are kept however they end."""

import asyncio
import gzip
import json
import threading
import zlib
from http.client import IncompleteRead

import brotli
import pytest
import zstandard
from aiohttp import web

from cdprecorder import Trial
from replay.cassette.records import ModelReplied, ModelRequested
from tests.support.cassette_bytes import everything_in
from tests.support.clients import http, raw_client
from tests.support.model_server import Say, event_stream, events, reply
from tests.support.model_tap import HELLO, SECRET, gaps, said, send
from tests.support.ports import DEAD_URL
from tests.support.site import echo_socket

CODINGS = {"gzip": gzip.compress, "br": brotli.compress, "zstd": zstandard.compress, "deflate": zlib.compress}


def test_each_event_reaches_the_agent_before_the_next_is_sent(model, tapped, cassette):
    stream, received = events("chat", Say("one two three four!!")), threading.Semaphore(0)

    async def in_step(request):
        response = await event_stream(request)
        for event in stream:
            await response.write(event)
            assert await asyncio.to_thread(received.acquire, timeout=20)
        return response

    model.will(in_step)
    with tapped() as tap:
        response = send(tap.chat)
        for event in stream:
            assert response.read(len(event)) == event
            received.release()
    [replied] = Trial.open(cassette).records(ModelReplied)
    assert (said(cassette)[-1], replied.events) == (("assistant", "one two three four!!"), len(stream) - 1)


def test_compressed_bodies_pass_unchanged_and_are_stored_readable_and_redacted(model, tapped, cassette):
    with tapped(secrets=[SECRET]) as tap:
        for coding, compress in CODINGS.items():
            say = Say(f"{coding} {SECRET}")
            for plain in (json.dumps(reply("chat", say)).encode(), b"".join(events("chat", say))):
                body = compress(plain)
                model.will(web.Response(body=body, headers={"Content-Encoding": coding}))
                prompt = compress(json.dumps(HELLO).encode())
                response = send(tap.chat, prompt, **{"Content-Encoding": coding})
                assert (response.read(), response.headers["Content-Encoding"]) == (body, coding)
                assert model.hits[-1].headers["Content-Length"] == str(len(prompt))
    trial = Trial.open(cassette)
    bodies = [json.loads(trial.body(replied.body)) for replied in trial.records(ModelReplied)]
    texts = [body["choices"][0]["message"]["content"] for body in bodies]
    assert texts == [f"{coding} [redacted:1]" for coding in CODINGS for _ in range(2)]
    assert said(cassette) == [each for text in texts for each in [("user", "Hello"), ("assistant", text)]]
    assert SECRET.encode() not in everything_in(cassette)


def test_requests_arrive_as_sent(model, tapped, cassette):
    prompt = json.dumps(HELLO | {"messages": [{"role": "user", "content": "word " * 1_000_000}]}).encode()
    model.will(web.json_response(reply("chat", Say("Long.")), headers={"Set-Cookie": "a=b"}))
    with tapped() as tap:
        send(tap.chat + "?v=a%2Fb", iter([prompt[:9], prompt[9:]]), **{"X-Own": "1"}).read()
        assert send(tap.base + "/models", None, "GET").read() == b'{"ok": true}'
        assert send(tap.base + "/embeddings", b"{}", Expect="100-continue").status == 200
    assert [hit[:3] for hit in model.hits] == [
        ("POST", "/v1/chat/completions?v=a%2Fb", prompt),
        ("GET", "/v1/models", b""),
        ("POST", "/v1/embeddings", b"{}"),
    ]
    plain = {"Host": model.url.removeprefix("http://"), "Accept-Encoding": "identity"}
    assert model.hits[0].headers == plain | {"X-Own": "1", "Transfer-Encoding": "chunked"}
    assert model.hits[1].headers == plain
    assert [len(text) for _, text in said(cassette)] == [5_000_000, 5]


def test_an_outage_is_a_502_and_the_prompt_is_kept(tapped, cassette, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{DEAD_URL}/v1")
    with tapped() as tap:
        status, text = http(tap.chat, "POST", HELLO)
    [replied] = Trial.open(cassette).records(ModelReplied)
    assert (status, replied.status, said(cassette)) == (502, None, [("user", "Hello")])
    assert replied.error in json.loads(text)["error"]["message"]


@pytest.mark.parametrize("who", ["upstream", "agent", "recording"])
def test_a_reply_that_is_cut_off_keeps_what_arrived(model, tapped, cassette, who):
    start = b"".join(events("chat", Say("Half of it"))[:2])
    arrived, released = threading.Event(), threading.Event()

    async def stall(request):
        response = await event_stream(request)
        try:
            await response.write(start)
            await asyncio.to_thread(arrived.wait, 20)
            if who == "upstream":
                request.transport.close()
            await asyncio.Event().wait()
        finally:
            released.set()

    model.will(stall)
    with tapped() as tap:
        response = send(tap.chat)
        assert response.read(len(start)) == start
        arrived.set()
        if who == "upstream":
            with pytest.raises(IncompleteRead):
                response.read()
        elif who == "agent":
            response.hang_up()
            assert released.wait(20)
    assert said(cassette) == [("user", "Hello"), ("assistant", "Half")]
    cause = {
        "upstream": "the connection to",
        "agent": "the agent hung up",
        "recording": "the recording ended",
    }
    [gap] = gaps(cassette)
    assert gap.startswith(f"the reply to model:1 was cut off: {cause[who]}")


def test_an_agent_that_leaves_at_the_last_event_has_a_whole_reply(model, tapped, cassette):
    stream = b"".join(events("chat", Say("All of it")))

    async def linger(request):
        await (await event_stream(request)).write(stream)
        await asyncio.Event().wait()

    model.will(linger)
    with tapped() as tap:
        response = send(tap.chat)
        response.read(len(stream))
        response.hang_up()
    assert (Trial.open(cassette).answer, gaps(cassette)) == ("All of it", [])


def test_what_cannot_be_read_is_forwarded_and_kept_with_a_gap(model, tapped, cassette):
    model.will(web.Response(text="<h1>Sign in</h1>"))
    with tapped() as tap:
        assert http(tap.chat, "POST", b"{not json") == (200, "<h1>Sign in</h1>")
    trial = Trial.open(cassette)
    [request], [replied] = trial.records(ModelRequested), trial.records(ModelReplied)
    assert (trial.body(request.body), trial.body(replied.body)) == (b"{not json", b"<h1>Sign in</h1>")
    assert gaps(cassette) == [f"the {part} model:1 could not be read" for part in ("request of", "reply to")]


def test_websockets_pass_and_leave_a_gap(model, site, tapped, cassette):
    model["/v1/realtime"] = echo_socket
    model["/v1/moved"] = lambda _: web.Response(status=307, headers={"Location": site.url})
    with tapped() as tap:
        with raw_client(tap.base.replace("http", "ws") + "/realtime") as client:
            client.socket.send("ping")
            assert list(client.socket) == ["ping"]
        assert send(tap.base + "/moved", None, "GET", Upgrade="websocket").status == 502
    assert (gaps(cassette), site.hits) == (["a model was reached by WebSocket, which is not recorded"], [])
