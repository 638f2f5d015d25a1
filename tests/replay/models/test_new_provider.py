"""A provider is one line, and a wire format is one file more."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import aiohttp
import pytest
from aiohttp import web

import cdprecorder
from cdprecorder import Trial
from cdprecorder.replaying.recorded_model import RecordedModel
from cdprecorder.replaying.values import Translator
from replay.cassette.records import ModelRequested
from replay.diff.noise import Noise
from replay.models import formats
from replay.models.chat import Chat
from replay.models.client import ModelClient
from replay.models.endpoint import ModelEndpoint
from replay.models.providers import PROVIDERS, Provider
from replay.models.replies import read_reply
from tests.support.model_server import ModelServer


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


async def ask(*model):
    async with ModelClient(ModelEndpoint.of(*model), retries=0) as client:
        chat = Chat(client)
        chat.add("user", "Hello")
        return (await chat.complete()).text


async def test_a_provider_of_a_known_format(server, monkeypatch):
    monkeypatch.setitem(PROVIDERS, "toy", Provider("messages", server.url, ("TOY_URL",), ("TOY_KEY",)))
    monkeypatch.setenv("TOY_KEY", "key")
    assert (await ask("toy:m"), server.hits[0].path) == ("OK", "/v1/messages")


def test_a_new_format_is_asked_tapped_and_replayed(server, monkeypatch, cassette, shared_browser):
    toy = Provider("toy_format", f"{server.url}/api", ("TOY_URL",), ("TOY_KEY",), tapped=True)
    monkeypatch.setitem(PROVIDERS, "toy", toy)
    monkeypatch.setattr(formats, "__path__", [*formats.__path__, str(Path(__file__).parent)])
    monkeypatch.setenv("TOY_KEY", "made-up-t0y-key")

    async def talk(request):
        assert request.headers["x-toy-key"] == "made-up-t0y-key"
        return web.json_response({"says": "Hi", "usage": {"in": 2, "out": 1}})

    server["/api/talk"] = talk
    attached = cdprecorder.BrowserOptions(attach=shared_browser.url)
    with cdprecorder.record(cassette, browser=attached) as recorder:
        assert asyncio.run(ask("toy:m", recorder.environment["TOY_URL"])) == "Hi"
    trial = Trial.open(cassette)
    assert [(message.role, message.text) for message in trial.conversation] == [
        ("user", "Hello"),
        ("assistant", "Hi"),
    ]
    assert (trial.records(ModelRequested)[0].api, trial.tokens) == ("toy_format", 3)

    async def replayed():
        model = RecordedModel(trial, Translator([], "", {}), Noise.of(trial))
        async with model.serving() as url, aiohttp.ClientSession() as http:
            asked = json.loads(server.hits[0].body) | {"stream": True}
            return await (await http.post(f"{url}/api/talk", json=asked)).read()

    reply = read_reply(formats.wire_format("toy_format"), asyncio.run(replayed()))
    assert (reply.events, reply.flaw, reply.turns[0].text) == (2, None, "Hi")


def test_naming_a_model_loads_no_format_and_no_http_client():
    code = "import sys, replay.models.providers; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert [name for name in ("replay.models.formats", "aiohttp", "urllib.request") if name in loaded] == []
