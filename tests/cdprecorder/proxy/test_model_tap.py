"""The conversation that the model tap records, between real clients and a scripted model."""

import base64
import json
import os
import random
import sys
from contextlib import asynccontextmanager
from types import SimpleNamespace

import aiohttp
import anthropic
import openai
import pytest
from aiohttp import web

from cdprecorder import Trial
from cdprecorder.capture.capture import Capture
from cdprecorder.proxy.endpoint import Endpoint
from replay.cassette.records import Ended, ModelReplied, ModelRequested
from replay.cassette.redaction.redactor import Redactor
from replay.cassette.writer import CassetteWriter
from tests.support.cassette_bytes import everything_in
from tests.support.clients import run_cli, until
from tests.support.model_server import Say
from tests.support.model_tap import HELLO, SECRET, gaps, said, send
from tests.support.paths import ROOT


def test_official_clients_in_a_record_run_with_no_second_copy_of_the_prompt(model, cassette):
    search = Say("Looking.", [("search", {"to": "Łódź", "note": SECRET})])
    model.will(*[search, f"Take the early one, {SECRET}"] * 6)
    keys = {"OPENAI_API_KEY": "made-up-0penai-key", "ANTHROPIC_API_KEY": "made-up-anthr0pic-key"}
    first = f"Fly by chat, False. The door opens to {SECRET}"
    agent = [sys.executable, "-m", "tests.support.agents.every_api_agent"]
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


@pytest.mark.parametrize(
    ("path", "is_a_gap"),
    [
        ("/completions", True),
        ("/threads/1/runs", True),
        ("/embeddings", False),
        ("/responses/input_tokens", False),
    ],
)
def test_a_post_that_the_tap_cannot_read_is_a_gap_unless_no_model_speaks_there(
    tapped, cassette, path, is_a_gap
):
    with tapped() as tap:
        send(f"{tap.base}/models", None, "GET").read()
        send(tap.base + path).read()
    assert [path in reason for reason in gaps(cassette)] == [True] * is_a_gap
