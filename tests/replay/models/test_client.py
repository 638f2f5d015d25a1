import asyncio
import re
import time
from email.utils import formatdate

import pytest
from aiohttp import web

from replay.errors import InputError
from replay.models.chat import Chat
from replay.models.client import ModelClient, ModelError, is_worth_retrying, retry_after
from replay.models.endpoint import ModelEndpoint
from replay.models.providers import PROVIDERS
from replay.models.tools import Tool, ToolNames, ToolResult, ToolUse
from tests.support.model_server import Say
from tests.support.site import never

KEY = "sk-made-up-0123456789"


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)


def client_of(model, provider="openai", **options):
    return ModelClient(
        ModelEndpoint.of(f"{provider}:m:1b", f"{model.url}/v1/", "TEST_KEY"), backoff=0, **options
    )


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_a_conversation_with_tools(model, provider):
    headers = []
    model.will(Say(calls=[("cart_add", {"n": 1})]), lambda request: headers.append(request.headers) or "Done")
    async with client_of(model, provider) as client:
        chat = Chat(client, "Be brief", seed=7)
        chat.add("user", "Look")
        chat.add_calls([ToolUse("early", "cart.list", {})])
        chat.add_results([ToolResult("early", "empty")])
        first = await chat.complete([Tool("cart.add")])
        chat.add_results([ToolResult(first.calls[0].id, "added")])
        second = await chat.complete([Tool("cart.add")])
    assert first.calls == [ToolUse("call_1_0", "cart.add", {"n": 1})]
    assert (second.text, second.calls) == ("Done", [])
    sent = model.requests[1]
    assert (sent["model"], sent.get("seed")) == (
        "m:1b",
        7 if provider in ("openai", "openai-chat", "ollama") else None,
    )
    assert (
        b"Be brief" in model.hits[1].body and b"cart." not in model.hits[1].body and "temperature" not in sent
    )
    turns = [turn for message in sent[client.wire.history_field] for turn in client.wire.turns(message)]
    assert [(turn.answers, turn.text) for turn in turns if turn.answers] == [
        ("early", "empty"),
        ("call_1_0", "added"),
    ]
    assert [call["name"] for turn in turns for call in turn.tool_calls] == ["cart_list", "cart_add"]
    assert headers[0]["Authorization"] == f"Bearer {KEY}"


async def test_a_reply_goes_back_as_received_with_only_ids_and_arguments_repaired(model):
    call = {"id": "", "function": {"name": "a", "arguments": '{"cut'}, "extra_content": {"signature": "s"}}
    model.will(web.json_response({"choices": [{"message": {"tool_calls": [call], "reasoning": "hm"}}]}))
    async with client_of(model) as client:
        chat = Chat(client)
        [use] = (await chat.complete()).calls
    assert use.id and use.input == '{"cut'
    repaired = call | {"id": use.id, "function": {"name": "a", "arguments": "{}"}}
    assert chat.history == [{"role": "assistant", "reasoning": "hm", "tool_calls": [repaired]}]


async def test_commentary_is_no_part_of_a_judges_reply(model):
    said = [("commentary", "Let me read it."), ("final_answer", "{}")]
    output = [{"role": "assistant", "phase": phase, "content": text} for phase, text in said]
    model.will(web.json_response({"output": output}))
    async with client_of(model, "openai-responses") as client:
        chat = Chat(client)
        assert ((await chat.complete()).text, chat.history) == ("{}", output)


async def test_thinking_goes_back_unchanged_and_empty_text_does_not(model):
    thinking = {"type": "thinking", "thinking": "", "signature": "s"}
    model.will(web.json_response({"content": [thinking, {"type": "text", "text": ""}]}))
    async with client_of(model, "anthropic") as client:
        await (chat := Chat(client)).complete()
    assert chat.history == [{"role": "assistant", "content": [thinking]}]


def test_any_name_gets_a_distinct_alias_that_providers_take():
    names, mapping = ["a.b", "a_b", "1st", "x" * 128, "x" * 127, "é", ""], ToolNames()
    aliases = [mapping.alias(name) for name in names]
    assert all(re.fullmatch(r"[A-Za-z_][\w-]{0,63}", alias, re.ASCII) for alias in aliases)
    assert [mapping.name(alias) for alias in aliases] == names


@pytest.mark.parametrize(
    ("status", "headers", "attempts"),
    [
        (500, {}, 4),
        (429, {}, 4),
        (401, {}, 1),
        (429, {"Retry-After": "3600"}, 1),
        (307, {"Location": "/v1"}, 1),
    ],
)
async def test_retries_are_bounded_and_the_error_holds_no_key(model, status, headers, attempts):
    body = [{"error": {"message": f"bad key {KEY}"}}]
    model.default = lambda _: web.json_response(body, status=status, headers=headers)
    async with client_of(model) as client:
        with pytest.raises(ModelError, match=rf"HTTP {status}: bad key \[redacted\]$"):
            await Chat(client).complete()
    assert len(model.hits) == attempts


async def test_retry_after_is_obeyed(model, monkeypatch):
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: waits.append(seconds) or sleep(0))
    model.will(web.Response(status=429, headers={"Retry-After": "7.5"}), "Now")
    async with client_of(model) as client:
        assert (await Chat(client).complete()).text == "Now"
    assert 7.5 in waits
    assert retry_after({"retry-after": formatdate(time.time() + 3600, usegmt=True)}) > 3000
    assert retry_after({"retry-after": "soon"}) is None


async def test_a_silent_server_and_a_page_of_html_are_errors(model):
    model.will(web.Response(text="<html>"), never)
    async with client_of(model) as patient, client_of(model, timeout=0.05, retries=0) as hasty:
        for client, message in ((patient, "could not be read"), (hasty, "did not answer in")):
            with pytest.raises(ModelError, match=message):
                await Chat(client).complete()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gpt-4o"], "is not PROVIDER:NAME"),
        (["openai:m"], "needs a key in OPENAI_API_KEY"),
        (["openai:m", "localhost:1"], "http or https URL"),
        (["openai:m", "http://localhost:1", KEY], "is not set"),
    ],
)
def test_a_bad_endpoint_is_refused_before_any_request(monkeypatch, arguments, message):
    for variable in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(variable, raising=False)
    with pytest.raises(InputError, match=message) as raised:
        ModelEndpoint.of(*arguments)
    assert KEY not in str(raised.value)


@pytest.mark.parametrize(
    ("status", "advice", "retried"),
    [(400, "true", True), (400, "", False), (529, "", True), (529, "false", False)],
)
def test_the_servers_advice_on_retrying_outranks_the_status(status, advice, retried):
    assert is_worth_retrying(status, {"x-should-retry": advice}) is retried


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_a_reply_that_ran_out_of_tokens_is_not_a_finished_turn(model, provider):
    async with client_of(model, provider) as client:
        model.will(Say("I will now", out_of_tokens=True))
        chat = Chat(client)
        with pytest.raises(ModelError, match="stopped the reply early"):
            await chat.complete()
    assert chat.history == []
