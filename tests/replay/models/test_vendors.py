"""Our own requests, held to each vendor's rules by the scripted server."""

import asyncio
import json
from dataclasses import replace

import jsonschema
import pytest
from aiohttp import web

from replay.models.chat import Chat
from replay.models.client import ModelClient, ModelError, retry_after
from replay.models.endpoint import ModelEndpoint
from replay.models.formats import wire_format
from replay.models.schemas import offered_schema
from replay.models.tools import Tool, ToolResult, ToolUse
from tests.support.model_server import Say
from tests.support.vendor_rules import refusal

TEXT = {"type": "string"}
EITHER = {
    "properties": {"note": TEXT},
    "oneOf": [
        {"properties": {"by": {"const": "id"}, "id": TEXT}, "required": ["by", "id"]},
        {"$ref": "#/$defs/named"},
    ],
    "$defs": {"named": {"properties": {"by": {"const": "name"}, "name": TEXT}, "required": ["by", "name"]}},
}


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("TEST_KEY", "made-up-key")


def as_if_at(vendor, name, model):
    """Set up for the vendor's URL, and then pointed at our own server."""
    endpoint = ModelEndpoint.of(name, vendor, "TEST_KEY")
    return ModelClient(replace(endpoint, base_url=f"{model.url}/v1"))


@pytest.mark.parametrize(
    ("name", "vendor"),
    [
        ("openai:gpt-6.1-sol", "https://api.openai.com/v1"),
        ("openai:gpt-6.1-sol", "https://eu.api.openai.com/v1"),
        ("openai:gpt-5.6-luna", "http://gateway.test/v1"),
        ("anthropic:claude-sonnet-5-6", "https://api.anthropic.com"),
        ("google:gemini-3.8-flash", "https://generativelanguage.googleapis.com"),
        ("openai:gemini-3.8-flash", "https://generativelanguage.googleapis.com/v1beta/openai"),
    ],
)
async def test_a_current_model_takes_context_odd_schemas_and_tools_that_change(model, name, vendor):
    model.will(*[Say(calls=[("cart_add", {}), ("cart_add", {"n": 2})])] * 3, "Done")
    tools = [Tool("cart.add", "", EITHER)]
    async with as_if_at(vendor, name, model) as client:
        chat = Chat(client, "Be brief", seed=7, max_tokens=900)
        chat.add("user", "Look")
        chat.add_calls([ToolUse("early", "cart.list", {})])
        chat.add_results([ToolResult("early", "empty")])
        for offered in (tools, tools, [*tools, Tool("pay")], [*tools, Tool("pay")]):
            last = await chat.complete(offered)
            chat.add_results([ToolResult(call.id, "added") for call in last.calls])
    assert (last.text, model.refusals) == ("Done", [])
    if "claude" in name:
        assert [hit.body.count(b'"signature"') for hit in model.hits] == [0, 1, 0, 1]


async def test_a_gateway_that_refuses_tools_is_answered_with_the_way_out(model):
    async with as_if_at(model.url, "openai-chat:gpt-6-sol", model) as client:
        with pytest.raises(ModelError, match="name the model as openai-responses:gpt-6-sol; HTTP 400"):
            await Chat(client).complete([Tool("a")])


USER = {"role": "user", "content": "Hi"}
CALL = {"role": "assistant", "tool_calls": [{"id": "1"}]}
THOUGHT = {"role": "assistant", "content": [{"type": "thinking", "thinking": "", "signature": "other"}]}
STEP = [{"role": "model", "parts": [{"functionCall": {"name": "a"}}]}]


@pytest.mark.parametrize(
    ("api", "name", "body", "rule"),
    [
        ("chat", "m", {"tools": [{"function": {"name": "a.b"}}]}, "does not match"),
        ("chat", "gpt-6-sol", {"max_tokens": 1}, "max_tokens"),
        ("chat", "m", {"messages": [USER, CALL, USER]}, "has no result"),
        (
            "chat",
            "gemini-4-neon",
            {"messages": [USER, CALL, {"role": "tool", "tool_call_id": "1"}]},
            "signature",
        ),
        ("responses", "m", {"input": [{"type": "function_call_output", "call_id": "1"}]}, "no such call"),
        ("messages", "m", {"max_tokens": 1, "tools": [{"name": "a", "input_schema": EITHER}]}, "top level"),
        ("messages", "claude-opus-5-5", {"max_tokens": 1, "messages": [USER, THOUGHT]}, "bound"),
        ("gemini", "m", {"contents": STEP}, "has no result"),
        (
            "gemini",
            "gemini-3.8-flash",
            {"contents": [*STEP, {"parts": [{"functionResponse": {"name": "a"}}]}]},
            "signature",
        ),
    ],
)
def test_the_scripted_server_refuses_what_a_vendor_would(api, name, body, rule):
    assert rule in refusal(api, name, body)


def test_a_choice_of_inputs_becomes_one_object_that_allows_each():
    offered = offered_schema(EITHER)
    assert (list(offered["properties"]), offered["required"]) == (["note", "by", "id", "name"], ["by"])
    assert json.dumps(EITHER["oneOf"]) in offered["description"]
    for given in ({"by": "id", "id": "1"}, {"by": "name", "name": "a", "note": ""}):
        jsonschema.validate(given, offered)


@pytest.mark.parametrize("schema", [None, [], {"anyOf": 3}, {"$ref": "#/a", "a": {"$ref": "#/a"}}])
def test_a_broken_schema_is_offered_as_an_object(schema):
    assert offered_schema(schema).items() >= {"type": "object", "properties": {}}.items()


@pytest.mark.parametrize("reason", ["function_call_filter: MALFORMED_FUNCTION_CALL", "content_filter: OTHER"])
async def test_an_aborted_reply_is_not_a_choice_to_do_nothing(model, reason):
    model.will(web.json_response({"choices": [{"message": {}, "finish_reason": reason}]}))
    async with as_if_at(model.url, "google:m", model) as client:
        with pytest.raises(ModelError, match=reason):
            await Chat(client).complete()


@pytest.mark.parametrize(
    ("name", "limit", "held"), [("claude-opus-5-6", 32_000, True), ("local", 4096, False)]
)
async def test_claude_has_room_to_think_and_is_held_to_the_schema(model, name, limit, held):
    async with as_if_at(model.url, f"anthropic:{name}", model) as client:
        await Chat(client).complete(json_schema={"type": "object"})
    assert (model.requests[0]["max_tokens"], "output_config" in model.requests[0]) == (limit, held)


def test_thinking_that_is_only_in_the_total_is_output():
    counts = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 515}
    assert wire_format("chat").usage(counts) == (10, 505)


@pytest.mark.parametrize(("code", "attempts"), [("rate_limit_exceeded", 4), ("insufficient_quota", 1)])
async def test_a_rate_limit_is_outlasted_unless_the_credit_is_spent(model, monkeypatch, code, attempts):
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: waits.append(seconds) or sleep(0))
    model.default = lambda _: web.json_response({"error": {"code": code, "message": "No"}}, status=429)
    async with as_if_at(model.url, "openai:m", model) as client:
        with pytest.raises(ModelError, match="HTTP 429"):
            await Chat(client).complete()
    assert (len(model.hits), sum(waits) > 60) == (attempts, attempts > 1)


@pytest.mark.parametrize(
    ("body", "wait"), [(b'{"retryDelay": "34s"}', 34), (b"Please try again in 20ms.", 0.02)]
)
def test_a_delay_may_be_in_the_body_alone(body, wait):
    assert retry_after({}, body) == wait
