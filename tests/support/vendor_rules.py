"""What each vendor answers with HTTP 400, for the scripted model. No hosted API was asked.

The rules are from the vendors' docs and SDKs, and from bug reports that quote their errors. Those of a whole API
hold for any model. Those of some models hold for names such as `gpt-6-sol`, `claude-sonnet-5-5` and `gemini-3.8-flash`.
"""

import base64
import hashlib
import json
import re
from itertools import groupby

_COMBINATORS = {"anyOf", "oneOf", "allOf"}
_THINKING = ("thinking", "redacted_thinking")
_GEMINI_NAME = r"[A-Za-z_][\w.:-]{0,127}"
THOUGHT_SIGNATURE = base64.b64encode(b"scripted thought").decode()
_SIGNATURES = (THOUGHT_SIGNATURE, "skip_thought_signature_validator")


def refusal(api, model, body):
    """The first rule that the request breaks, or None."""
    rules = {"chat": _chat, "responses": _responses, "messages": _messages, "gemini": _gemini}[api]
    return next(rules(model, body), None)


def _is(model, family, since):
    found = re.match(rf"{family}-(?:[a-z]+-)?(\d+)(?:[.-](\d)\b)?", model)
    return bool(found) and (int(found[1]), int(found[2] or 0)) >= since


def signature(api, model, body):
    """What this model signs its reply to this request with, if it does."""
    if _is(model, "gemini", (3, 0)):
        return THOUGHT_SIGNATURE
    if api == "messages" and _is(model, "claude", (5, 1)):
        return _binding(body, body["messages"])
    return None


def _binding(body, earlier):
    said = [
        [each["role"], [block for block in _blocks(each) if block["type"] not in _THINKING]]
        for each in earlier
    ]
    prefix = json.dumps([body.get("system"), body.get("tools"), said], sort_keys=True)
    return hashlib.sha256(prefix.encode()).hexdigest()


def _names(names, pattern):
    for name in names:
        if not re.fullmatch(pattern, name, re.ASCII):
            yield f"the tool name {name!r} does not match {pattern}"


def _tools(tools, schema_field, pattern, banned):
    names = [tool["name"] for tool in tools]
    yield from _names(names, pattern)
    if len(set(names)) < len(names):
        yield "tool names must be unique"
    for schema in filter(None, (tool.get(schema_field) for tool in tools)):
        if schema.get("type") != "object" or banned & schema.keys():
            yield f"a tool's schema must be an object with none of {sorted(banned)} at the top level"


def _unknown(body, *names):
    yield from (f"unsupported parameter: {name}" for name in names if name in body)


def _paired(steps):
    """`steps` are the calls and the results of each message. All calls are answered before anything else is said."""
    waiting = []
    for calls, results in [*steps, ([], [])]:
        for result in results:
            if result not in waiting:
                yield f"the result for {result!r} follows no such call"
                return
            waiting.remove(result)
        if waiting and not results:
            yield f"the call {waiting[0]!r} has no result"
        waiting += calls


def _chat(model, body):
    messages = body.get("messages", [])
    tools = [tool["function"] for tool in body.get("tools", ()) if "function" in tool]
    google = model.startswith("gemini-")
    yield from _tools(
        tools, "parameters", _GEMINI_NAME if google else r"[\w-]{1,64}", _COMBINATORS | {"enum", "not"}
    )
    yield from _unknown(body, "max_output_tokens", *["seed", "store"] * google)
    if _is(model, "gpt", (5, 0)):
        yield from _unknown(body, "max_tokens")
    # Reasoning is on by default from 5.6.
    effort = body.get("reasoning_effort", "medium" if _is(model, "gpt", (5, 6)) else "none")
    if tools and effort != "none" and _is(model, "gpt", (5, 4)):
        yield f"Function tools with reasoning_effort are not supported for {model} here; use /v1/responses"
    yield from _paired(
        (
            [call.get("id") for call in each.get("tool_calls") or ()],
            [each.get("tool_call_id")] * (each["role"] == "tool"),
        )
        for each in messages
    )
    turn = max((at for at, each in enumerate(messages) if each["role"] == "user"), default=0)
    for each in messages[turn:] if _is(model, "gemini", (3, 0)) else ():
        for call in (each.get("tool_calls") or ())[:1]:
            if call.get("extra_content", {}).get("google", {}).get("thought_signature") not in _SIGNATURES:
                yield "a function call is missing a thought_signature"


def _responses(model, body):
    tools = [tool for tool in body.get("tools", ()) if tool["type"] == "function"]
    yield from _tools(tools, "parameters", r"[\w-]{1,128}", _COMBINATORS | {"enum", "not"})
    yield from _unknown(body, "max_tokens", "max_completion_tokens", "seed", "messages", "response_format")
    items = body["input"] if isinstance(body.get("input"), list) else []
    calls, results = (
        {item["call_id"] for item in items if item.get("type") == kind}
        for kind in ("function_call", "function_call_output")
    )
    held = body.get("previous_response_id") or body.get("conversation")
    held = held or any(item.get("type") == "item_reference" for item in items)
    yield from (f"the call {call!r} has no result" for call in calls - results)
    yield from (f"the result for {result!r} follows no such call" for result in results - calls if not held)


def _blocks(message):
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _messages(model, body):
    if "max_tokens" not in body:
        yield "max_tokens: field required"
    yield from _unknown(body, "max_completion_tokens", "max_output_tokens", "seed", "response_format")
    tools = [tool for tool in body.get("tools", ()) if "input_schema" in tool]
    yield from _tools(tools, "input_schema", r"[\w-]{1,128}", _COMBINATORS)
    messages = body.get("messages", [])
    # Messages of one role in a row count as one.
    turns = [[b for each in run for b in _blocks(each)] for _, run in groupby(messages, lambda m: m["role"])]
    yield from _paired(
        (
            [block["id"] for block in blocks if block["type"] == "tool_use"],
            [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"],
        )
        for blocks in turns
    )
    for at, message in enumerate(messages):
        if not _blocks(message) or any(block.get("text") == "" for block in _blocks(message)):
            yield f"messages.{at}: content must not be empty"
        for block in _blocks(message) if _is(model, "claude", (5, 1)) else ():
            if block["type"] == "thinking" and block["signature"] != _binding(body, messages[:at]):
                yield f"messages.{at}: the thinking block is bound to a different conversation"


def _gemini(model, body):
    yield from _unknown(body, "messages", "stream", "max_tokens", "maxOutputTokens")
    declared = [each for tool in body.get("tools", ()) for each in tool.get("functionDeclarations", ())]
    yield from _names((each["name"] for each in declared), _GEMINI_NAME)
    if not (contents := body.get("contents")):
        yield "contents is not specified"
    contents = contents if isinstance(contents, list) else [contents]
    if any(each.get("role", "user") not in ("user", "model") for each in contents):
        yield "a role is user or model"
    turns = [
        (role, [part for each in run for part in each["parts"]])
        for role, run in groupby(contents, lambda each: each.get("role", "user"))
    ]
    yield from _paired(
        [
            [part[kind]["name"] for part in parts if kind in part]
            for kind in ("functionCall", "functionResponse")
        ]
        for _, parts in turns
    )
    asked = [
        at for at, (role, parts) in enumerate(turns) if role == "user" and any("text" in p for p in parts)
    ]
    for _, parts in turns[max(asked, default=0) :] if _is(model, "gemini", (3, 0)) else ():
        for part in [part for part in parts if "functionCall" in part][:1]:
            if part.get("thoughtSignature") not in _SIGNATURES:
                yield "a function call is missing a thought_signature"
