"""A provider is one line, and a wire format is one file more."""

import asyncio
import json
from pathlib import Path

import pytest
from aiohttp import web

from cdprecorder import Trial
from cdprecorder.playback.recorded_model import RecordedModel
from replay.cassette.records import ModelRequested
from replay.models import formats
from replay.models.providers import PROVIDERS, Provider
from replay.models.replies import read_reply
from replay.models.wire_format import RequestHead
from tests.support.asking import ask
from tests.support.processes import run_python


async def test_a_provider_of_a_known_format(model, monkeypatch):
    monkeypatch.setitem(PROVIDERS, "toy", Provider("messages", model.url, ("TOY_URL",), ("TOY_KEY",)))
    monkeypatch.setenv("TOY_KEY", "key")
    assert (await ask("toy:m"), model.hits[0].path) == ("OK", "/v1/messages")


def test_a_new_format_is_asked_tapped_and_replayed(model, monkeypatch, cassette, recording):
    toy = Provider("toy_format", f"{model.url}/api", ("TOY_URL",), ("TOY_KEY",), tapped=True)
    monkeypatch.setitem(PROVIDERS, "toy", toy)
    monkeypatch.setattr(formats, "__path__", [*formats.__path__, str(Path(__file__).parent)])
    monkeypatch.setenv("TOY_KEY", "made-up-t0y-key")

    async def talk(request):
        assert request.headers["x-toy-key"] == "made-up-t0y-key"
        return web.json_response({"says": "Hi", "usage": {"in": 2, "out": 1}})

    model["/api/talk"] = talk
    with recording() as recorder:
        assert asyncio.run(ask("toy:m", recorder.environment["TOY_URL"])) == "Hi"
    trial = Trial.open(cassette)
    assert [(message.role, message.text) for message in trial.conversation] == [
        ("user", "Hello"),
        ("assistant", "Hi"),
    ]
    assert (trial.records(ModelRequested)[0].api, trial.tokens) == ("toy_format", 3)

    wire, asked = formats.wire_format("toy_format"), json.loads(model.hits[0].body) | {"stream": True}
    reply = read_reply(wire, RecordedModel(trial, {}, {}).answer(wire, json.dumps(asked).encode())[0])
    assert (reply.events, reply.flaw, reply.turns[0].text) == (2, None, "Hi")


@pytest.mark.parametrize(
    ("path", "headers", "api"),
    [
        ("/v1/messages", {}, "messages"),
        ("/gateway/messages", {"anthropic-version": "1"}, "messages"),
        ("/v1/threads/1/messages", {}, None),
        ("/v1beta/models/m:generateContent", {}, "gemini"),
        ("/v1beta/openai/chat/completions", {}, "chat"),
        ("/v1beta/interactions", {}, None),
    ],
)
def test_a_request_is_recognised_by_more_than_the_end_of_its_path(path, headers, api):
    reader = formats.reader_of(RequestHead("POST", path, {}, headers))
    assert (reader and reader.api) == api


def test_naming_a_model_loads_no_format_and_no_http_client():
    loaded = run_python("import replay.models.providers").modules
    assert loaded.isdisjoint({"replay.models.formats", "aiohttp", "urllib.request"})
