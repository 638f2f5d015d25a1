"""A scripted model, which is a test double, behind Chat Completions, Responses, Anthropic's and Gemini's APIs."""

import json
import re
from collections import deque
from dataclasses import dataclass
from itertools import count

from aiohttp import web

from tests.support.site import Site
from tests.support.vendor_rules import refusal, signature

PATHS = {"chat": "/v1/chat/completions", "responses": "/v1/responses", "messages": "/v1/messages"}
_APIS = {path: api for api, path in PATHS.items()} | {"/v1beta/openai/chat/completions": "chat"}
_GEMINI = re.compile(r"/v1(?:beta|alpha)?/models/([^:]+):(?:generateContent|(streamGenerateContent))")


def _api_at(path):
    return "gemini" if _GEMINI.fullmatch(path) else _APIS.get(path)


@dataclass
class Say:
    text: str = ""
    calls: tuple = ()  # (name, input) pairs
    usage: tuple | None = (11, 7)  # tokens read and written
    out_of_tokens: bool = False


class ModelServer(Site):
    """Answers with the next item of `script`: text, a `Say`, an aiohttp response, or a function of the request
    that returns one of those. Once the script is used up it says `default`.

    A request that breaks one of `vendor_rules` gets HTTP 400, uses up no item, and is listed in `refusals`.
    """

    def __init__(self, *script, default="OK"):
        super().__init__()
        self.script, self.default, self._numbers = deque(script), default, count(1)
        self.refusals, self.said = [], []

    async def _handle(self, request):
        if _api_at(request.path):
            self.routes.setdefault(request.path, self._answer)
        return await super()._handle(request)

    def will(self, *script):
        self.script += script

    @property
    def environment(self):
        return {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "ANTHROPIC_BASE_URL": self.url,
            "GOOGLE_GEMINI_BASE_URL": self.url,
        }

    @property
    def requests(self):
        return [json.loads(hit.body) for hit in self.hits if _api_at(hit.path.partition("?")[0])]

    async def _answer(self, request):
        api, in_url = _api_at(request.path), _GEMINI.fullmatch(request.path)
        try:
            body = await request.json()
        except ValueError:
            body = {}  # for the tests of what the tap cannot read
        model = in_url[1] if in_url else str(body.get("model"))
        if body and (broken := refusal(api, model, body)):
            self.refusals.append(broken)
            error = {"type": "invalid_request_error", "code": 400, "message": broken}
            return web.json_response({"error": error}, status=400)
        step = self.script.popleft() if self.script else self.default
        step = step(request) if callable(step) else step
        step = await step if hasattr(step, "__await__") else step
        if isinstance(step, web.StreamResponse):
            return step
        say, number = Say(step) if isinstance(step, str) else step, next(self._numbers)
        self.said.append(say)
        signed = signature(api, model, body)
        if not (in_url[2] if in_url else body.get("stream")):
            return web.json_response(reply(api, say, number, signed))
        if in_url and request.query.get("alt") != "sse":
            return web.json_response(list(_gemini_events(reply(api, say, number, signed))))
        response = await event_stream(request)
        for event in events(api, say, number, signed):
            await response.write(event)
        return response


async def event_stream(request):
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    return response


def reply(api, say, number=1, signed=None):
    """The unstreamed reply, as JSON."""
    calls = [(f"call_{number}_{index}", *call) for index, call in enumerate(say.calls)]
    if api == "gemini":
        return _gemini(say, number, signed)
    body = {"chat": _chat, "responses": _responses, "messages": _messages}[api](say.text, calls, number)
    if signed and api == "messages":
        body["content"].insert(0, {"type": "thinking", "thinking": "Let me see.", "signature": signed})
    elif signed and api == "chat" and calls:
        first = body["choices"][0]["message"]["tool_calls"][0]
        first["extra_content"] = {"google": {"thought_signature": signed}}
    if say.out_of_tokens and api == "chat":
        body["choices"][0]["finish_reason"] = "length"
    elif say.out_of_tokens:
        body |= {"stop_reason": "max_tokens"} if api == "messages" else {"status": "incomplete"}
    if say.usage:
        names = ("prompt_tokens", "completion_tokens") if api == "chat" else ("input_tokens", "output_tokens")
        body["usage"] = dict(zip(names, say.usage, strict=True))
    return {"id": f"reply_{number}", "model": "scripted", **body}


def events(api, say, number=1, signed=None):
    """The same reply as server-sent events, with its text in pieces of four characters."""
    split = {
        "chat": _chat_events,
        "responses": _responses_events,
        "messages": _messages_events,
        "gemini": _gemini_events,
    }[api]
    return encoded(api, split(reply(api, say, number, signed)))


def encoded(api, whole):
    """The bytes of each event of a stream."""
    if api == "gemini":
        return [f"data: {json.dumps(event)}\r\n\r\n".encode() for event in whole]
    if api == "chat":
        return [*(f"data: {json.dumps(event)}\n\n".encode() for event in whole), b"data: [DONE]\n\n"]
    return [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode() for event in whole]


def _pieces(text):
    return [text[start : start + 4] for start in range(0, len(text), 4)]


def _chat(text, calls, number):
    message = {"role": "assistant", "content": text or None}
    if calls:
        message["tool_calls"] = [
            {"id": call, "type": "function", "function": {"name": name, "arguments": json.dumps(given)}}
            for call, name, given in calls
        ]
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
    return {"object": "chat.completion", "created": number, "choices": [choice]}


def _chat_events(body):
    [choice] = body["choices"]
    head = {name: body[name] for name in ("id", "model", "created")} | {"object": "chat.completion.chunk"}
    deltas = [{"role": "assistant", "content": None}]
    deltas += [{"content": piece} for piece in _pieces(choice["message"]["content"] or "")]
    for index, call in enumerate(choice["message"].get("tool_calls", ())):
        parts = [call | {"function": call["function"] | {"arguments": ""}}]
        parts += [{"function": {"arguments": piece}} for piece in _pieces(call["function"]["arguments"])]
        deltas += [{"tool_calls": [{"index": index, **part}]} for part in parts]
    for delta in deltas:
        yield head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield head | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    if "usage" in body:
        yield head | {"choices": [], "usage": body["usage"]}


def _responses(text, calls, number):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    output = [{"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}] * bool(
        text
    )
    output += [
        {
            "type": "function_call",
            "id": f"fc_{call}",
            "call_id": call,
            "name": name,
            "arguments": json.dumps(given),
        }
        for call, name, given in calls
    ]
    return {"object": "response", "created_at": number, "status": "completed", "output": output}


def _responses_events(body):
    yield {
        "type": "response.created",
        "response": body | {"status": "in_progress", "output": [], "usage": None},
    }
    for index, item in enumerate(body["output"]):
        place = {"output_index": index, "item_id": item["id"]}
        if item["type"] == "message":
            [part], inner = item["content"], place | {"content_index": 0}
            yield {"type": "response.output_item.added", **place, "item": item | {"content": []}}
            yield {"type": "response.content_part.added", **inner, "part": part | {"text": ""}}
            for piece in _pieces(part["text"]):
                yield {"type": "response.output_text.delta", **inner, "delta": piece}
        else:
            yield {"type": "response.output_item.added", **place, "item": item | {"arguments": ""}}
            for piece in _pieces(item["arguments"]):
                yield {"type": "response.function_call_arguments.delta", **place, "delta": piece}
        yield {"type": "response.output_item.done", **place, "item": item}
    yield {"type": f"response.{body['status']}", "response": body}


def _messages(text, calls, number):
    content = [{"type": "text", "text": text}] * bool(text)
    content += [{"type": "tool_use", "id": call, "name": name, "input": given} for call, name, given in calls]
    stop_reason = "tool_use" if calls else "end_turn"
    return {"type": "message", "role": "assistant", "content": content, "stop_reason": stop_reason}


def _messages_events(body):
    early = {"usage": body["usage"] | {"output_tokens": 1}} if "usage" in body else {}
    yield {"type": "message_start", "message": body | {"content": [], "stop_reason": None} | early}
    for index, block in enumerate(body["content"]):
        if (name := block["type"]) in ("text", "thinking"):
            empty, kind, text = {name: ""}, f"{name}_delta", block[name]
        else:
            empty, kind, name, text = (
                {"input": {}},
                "input_json_delta",
                "partial_json",
                json.dumps(block["input"]),
            )
        unsigned = {"signature": ""} if "signature" in block else {}
        yield {"type": "content_block_start", "index": index, "content_block": block | empty | unsigned}
        for piece in _pieces(text):
            yield {"type": "content_block_delta", "index": index, "delta": {"type": kind, name: piece}}
        if unsigned:
            delta = {"type": "signature_delta", "signature": block["signature"]}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    late = {"usage": {"output_tokens": body["usage"]["output_tokens"]}} if "usage" in body else {}
    yield {"type": "message_delta", "delta": {"stop_reason": body["stop_reason"]}, **late}
    yield {"type": "message_stop"}


def _gemini(say, number, signed):
    parts = [{"text": say.text}] if say.text or not say.calls else []
    calls = [{"functionCall": {"name": name, "args": given}} for name, given in say.calls]
    if signed:
        (calls or parts)[0]["thoughtSignature"] = signed
    candidate = {
        "content": {"role": "model", "parts": parts + calls},
        "finishReason": "MAX_TOKENS" if say.out_of_tokens else "STOP",
        "index": 0,
    }
    body = {"candidates": [candidate], "modelVersion": "scripted", "responseId": f"reply_{number}"}
    if say.usage:
        names = ("promptTokenCount", "candidatesTokenCount", "totalTokenCount")
        body["usageMetadata"] = dict(zip(names, (*say.usage, sum(say.usage)), strict=True))
    return body


def _gemini_events(body):
    """Calls come whole. The signature of text comes after it, in an empty part."""
    [candidate] = body["candidates"]
    parts = []
    for part in candidate["content"]["parts"]:
        parts += [{"text": piece} for piece in _pieces(part.get("text", ""))]
        if part.keys() != {"text"} or not part["text"]:
            parts.append(part | {"text": ""} if "text" in part else part)
    head = {name: body[name] for name in ("modelVersion", "responseId")}
    for part in parts[:-1]:
        yield head | {"candidates": [{"content": {"role": "model", "parts": [part]}, "index": 0}]}
    yield body | {"candidates": [candidate | {"content": {"role": "model", "parts": parts[-1:]}}]}
