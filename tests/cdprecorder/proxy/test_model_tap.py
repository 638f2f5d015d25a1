"""The model tap, between real clients and a scripted model."""

import asyncio
import base64
import gzip
import json
import os
import random
import socket
import sys
import threading
import zlib
from contextlib import asynccontextmanager, contextmanager
from http.client import HTTPConnection, IncompleteRead
from types import SimpleNamespace
from urllib.parse import urlsplit

import aiohttp
import anthropic
import brotli
import openai
import pytest
import zstandard
from aiohttp import web

import cdprecorder
from cdprecorder import Trial
from cdprecorder.capture.capture import Capture
from cdprecorder.proxy.endpoint import Endpoint
from cdprecorder.proxy.model_tap_upstreams import read_upstreams
from replay.cassette.records import Ended, ModelReplied, ModelRequested
from replay.cassette.redaction.redactor import Redactor
from replay.cassette.writer import CassetteWriter
from replay.errors import InputError
from tests.support.cassette_bytes import everything_in
from tests.support.clients import http, raw_client, run_cli, until
from tests.support.model_server import ModelServer, Say, event_stream, events, reply
from tests.support.node import ROOT

SECRET = "plum-Harbour-7431"
HELLO = {"model": "scripted", "messages": [{"role": "user", "content": "Hello"}]}
CODINGS = {"gzip": gzip.compress, "br": brotli.compress, "zstd": zstandard.compress, "deflate": zlib.compress}


@pytest.fixture
def model(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith(("_proxy", "_api_base")):
            monkeypatch.delenv(name)
    with ModelServer() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def tapped(model, cassette, shared_browser):
    @contextmanager
    def record(**options):
        attached = cdprecorder.BrowserOptions(attach=shared_browser.url)
        with cdprecorder.record(cassette, browser=attached, **options) as recorder:
            recorder.base = recorder.environment.get("OPENAI_BASE_URL")
            recorder.chat = f"{recorder.base}/chat/completions"
            yield recorder

    return record


def send(url, body=HELLO, method="POST", **headers):
    """The response, unread. Nothing is decoded, normalised or followed."""
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc, timeout=20)
    data = json.dumps(body).encode() if isinstance(body, dict) else body
    connection.request(method, url.partition(parts.netloc)[2], data, headers)
    response = connection.getresponse()
    response.hang_up = lambda: (response.close(), connection.close())
    return response


def said(cassette):
    return [(message.role, message.text) for message in Trial.open(cassette).conversation]


def gaps(cassette):
    return [gap.reason for gap in Trial.open(cassette).gaps("conversation")]


def unused_port():
    """Bound, so that nobody else has it, but not listening."""
    holder = socket.socket()
    holder.bind(("127.0.0.1", 0))
    return holder


def test_official_clients_in_a_record_run_with_no_second_copy_of_the_prompt(model, cassette):
    search = Say("Looking.", [("search", {"to": "Łódź", "note": SECRET})])
    model.will(*[search, f"Take the early one, {SECRET}"] * 6)
    keys = {"OPENAI_API_KEY": "made-up-0penai-key", "ANTHROPIC_API_KEY": "made-up-anthr0pic-key"}
    first = f"Fly by chat, False. The door opens to {SECRET}"
    agent = [sys.executable, "-m", "tests.cdprecorder.agents.every_api_agent"]
    options = ["-o", cassette, "--secret", "DOOR", "--user-message", first]
    run = run_cli("record", *options, "--", *agent, cwd=ROOT, env={**os.environ, **keys, "DOOR": SECRET})
    assert (run.returncode, run.stdout) == (0, f"Take the early one, {SECRET}\n" * 6), run.stderr

    trial, hidden = Trial.open(cassette), "[redacted:1]"
    expected = [
        message
        for api in ("chat", "responses", "messages")
        for streamed in (False, True)
        for message in [
            ("user", f"Fly by {api}, {streamed}. The door opens to {hidden}"),
            ("assistant", "Looking."),
            ("tool", "2 flights"),
            ("assistant", f"Take the early one, {hidden}"),
        ]
    ]
    assert said(cassette) == [expected[0], ("system", "Be brief."), *expected[1:]]
    calls = [(call["name"], call["input"]) for message in trial.conversation for call in message.tool_calls]
    assert calls == [("search", {"to": "Łódź", "note": hidden})] * 6
    assert (trial.tokens, gaps(cassette)) == (12 * 18, [])
    requests = trial.records(ModelRequested)
    assert [request.streamed for request in requests] == [False, False, True, True] * 3
    assert requests[1].messages[:2] == requests[0].messages
    assert len({json.loads(trial.body(request.body))["tools"]["$blob"] for request in requests[4:8]}) == 1
    stored = everything_in(cassette).decode(errors="replace")
    assert [text for text in (SECRET, *keys.values(), "stainless", "delta") if text in stored] == []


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


def test_a_key_seen_only_in_a_header_is_removed_elsewhere(model, tapped, cassette):
    model.will(web.json_response({"error": {"message": f"Wrong: {SECRET}"}}, status=401))
    with tapped(prompt=f"Use {SECRET}") as tap, pytest.raises(anthropic.AuthenticationError):
        client = anthropic.Anthropic(base_url=tap.environment["ANTHROPIC_BASE_URL"], api_key=SECRET)
        client.messages.create(max_tokens=5, **HELLO)
    [replied] = Trial.open(cassette).records(ModelReplied)
    assert (replied.status, replied.error[:16], gaps(cassette)) == (401, "Wrong: [redacted", [])
    assert SECRET.encode() not in everything_in(cassette)


def test_a_retry_says_nothing_new(model, tapped, cassette):
    model.will(web.Response(status=429, headers={"retry-after-ms": "1"}), Say("Hi", usage=None))
    with tapped() as tap:
        openai.OpenAI(base_url=tap.base, api_key="none").chat.completions.create(**HELLO)
    assert said(cassette) == [("user", "Hello"), ("assistant", "Hi")]
    assert (Trial.open(cassette).tokens, gaps(cassette)) == (None, [])


def test_an_outage_is_a_502_and_the_prompt_is_kept(tapped, cassette, monkeypatch):
    with unused_port() as closed:
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{closed.getsockname()[1]}/v1")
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


def test_only_the_upstream_can_be_reached(model, site, tapped, cassette):
    other = site.url.removeprefix("http://")
    with tapped() as tap:
        root = tap.base.removesuffix("/v1")
        for path in (
            "/v1/../x",
            "/v1/%2e%2e/x",
            "/v1/..%2Fx",
            "/v1/%252e%252e/x",
            "/v1x",
            "/x",
            f"@{other}/v1",
        ):
            assert send(root + path).status == 404, path
        for page in ({"Origin": site.url}, {"Origin": "null"}, {"Sec-Fetch-Site": "cross-site"}):
            assert send(tap.chat, **page).status == 403
        assert model.hits == []
        assert send(tap.chat, Host=other).status == 200
        assert send(f"{tap.environment['ANTHROPIC_BASE_URL']}//{other}/x").status == 200
        for location, shown in [("/v1/next", urlsplit(tap.base).path + "/next"), (site.url, site.url)]:
            model.will(web.Response(status=307, headers={"Location": location}))
            assert send(tap.chat).headers["Location"] == shown
    assert (len(model.hits), site.hits) == (4, [])
    assert gaps(cassette) == ["a model call was redirected away from the tap"]


def test_websockets_pass_and_leave_a_gap(model, site, tapped, cassette):
    async def echo(request):
        peer = web.WebSocketResponse()
        await peer.prepare(request)
        await peer.send_str(await peer.receive_str())
        await peer.close()
        return peer

    model["/v1/realtime"] = echo
    model["/v1/moved"] = lambda _: web.Response(status=307, headers={"Location": site.url})
    with tapped() as tap:
        with raw_client(tap.base.replace("http", "ws") + "/realtime") as client:
            client.socket.send("ping")
            assert list(client.socket) == ["ping"]
        assert send(tap.base + "/moved", None, "GET", Upgrade="websocket").status == 502
    assert (gaps(cassette), site.hits) == (["a model was reached by WebSocket, which is not recorded"], [])


@pytest.mark.parametrize("exempt", ["", "127.0.0.1"])
def test_the_users_proxy_stands_between_tap_and_upstream(model, site, tapped, monkeypatch, exempt):
    monkeypatch.setenv("HTTP_PROXY", site.url.replace("//", "//me:pw@"))
    monkeypatch.setenv("NO_PROXY", exempt)
    site["/v1/chat/completions"] = lambda _: web.json_response(reply("chat", Say("By proxy")))
    with tapped() as tap:
        for name, value in tap.environment.items():
            monkeypatch.setenv(name, value)
        answer = openai.OpenAI(api_key="none").chat.completions.create(**HELLO).choices[0].message.content
    assert answer == ("OK" if exempt else "By proxy")
    seen = [(hit.headers["Host"], hit.headers["Proxy-Authorization"]) for hit in site.hits]
    assert seen == ([] if exempt else [(model.url.removeprefix("http://"), "Basic bWU6cHc=")])


def test_upstreams_are_the_earlier_values_else_the_vendors(model, monkeypatch):
    def bases():
        return {upstream.variable: str(upstream.base) for upstream in read_upstreams().values()}

    assert bases() == model.environment
    monkeypatch.setenv("OPENAI_BASE_URL", "")
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    assert list(bases().values()) == ["https://api.openai.com/v1", "https://api.anthropic.com"]
    monkeypatch.setenv("OPENAI_API_BASE", model.url)
    assert bases()["OPENAI_API_BASE"] == bases()["OPENAI_BASE_URL"] == model.url
    monkeypatch.setenv("ANTHROPIC_API_BASE", "localhost:8000")
    with pytest.raises(InputError, match="ANTHROPIC_API_BASE is not an http"):
        bases()


def test_no_model_tap_leaves_the_variables_alone(model, shared_browser, cassette):
    agent = [sys.executable, "-c", "import os; print(os.environ['OPENAI_BASE_URL'])"]
    run = run_cli("record", "-o", cassette, "--attach", shared_browser.url, "--no-model-tap", "--", *agent)
    assert run.stdout == f"{model.url}/v1\n"


@pytest.mark.parametrize("keep", [False, True])
def test_a_long_conversation_with_screenshots(model, tapped, cassette, keep):
    noise, messages, turns = random.Random(1), [], 40
    with tapped(keep_screenshots=keep) as tap:
        for _ in range(turns):
            image = base64.b64encode(noise.randbytes(30_000)).decode()
            part = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{image}"}}
            messages.append({"role": "user", "content": [{"type": "text", "text": "Next"}, part]})
            response = send(tap.chat, {"model": "scripted", "messages": messages})
            messages.append(json.load(response)["choices"][0]["message"])
    assert said(cassette) == [("user", "Next\n[image]"), ("assistant", "OK")] * turns
    assert (image[:200].encode() in everything_in(cassette)) == keep
    assert cassette.stat().st_size < turns * (40_000 if keep else 500)


@asynccontextmanager
async def trial_in(path):
    """A recording without a browser."""
    redactor = Redactor()
    capture = Capture(CassetteWriter(path, redactor=redactor))
    yield SimpleNamespace(capture=capture, redactor=redactor)
    await capture.conversation.close()
    capture.writer.close(Ended(reason="finished"))


async def test_calls_go_to_the_one_speaker_that_was_current(model, tmp_path):
    paths = [tmp_path / f"{name}.cassette" for name in ("a", "b", "later")]
    async with trial_in(paths[0]) as a, trial_in(paths[1]) as b, trial_in(paths[2]) as later:

        async def speakers(name):
            return {"a": [a], None: [a, b]}.get(name, [])

        def start_next_trial(_):
            a.capture = later.capture
            return "For a"

        model.will("For nobody", "For either", start_next_trial)
        async with (
            Endpoint.open(SimpleNamespace(speakers=speakers), token="T0ken") as endpoint,
            aiohttp.ClientSession() as client,
        ):
            for name in ("stranger", None, "a"):
                url = endpoint.environment(name)["OPENAI_BASE_URL"] + "/chat/completions"
                async with client.post(url, json=HELLO) as response:
                    assert "choices" in await response.json()
            for headers in ({}, {"Authorization": "Bearer T0ken"}):
                async with client.post(url.replace("/token/T0ken", ""), headers=headers) as response:
                    assert response.status == 401
    assert [said(path) for path in paths] == [[("user", "Hello"), ("assistant", "For a")], [], []]
    assert [len(gaps(path)) for path in paths] == [1, 1, 0]


def test_a_noted_message_and_its_copy_in_a_prompt_are_one(tapped, cassette):
    with tapped() as tap:
        tap.note(role="user", text="Hello")
        send(tap.chat).read()
        until(lambda: len(said(cassette)) == 2)
        tap.note(role="assistant", text="OK")
        tap.note(role="user", text="Hello")
    assert said(cassette) == [("user", "Hello"), ("assistant", "OK"), ("user", "Hello")]
