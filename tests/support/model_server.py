"""A scripted model, which is a test double, behind Chat Completions, Responses and Anthropic Messages."""

import json
from collections import deque
from dataclasses import dataclass
from itertools import count

from aiohttp import web

from tests.support.site import Site

PATHS = {"chat": "/v1/chat/completions", "responses": "/v1/responses", "messages": "/v1/messages"}


@dataclass
class Say:
    text: str = ""
    calls: tuple = ()  # (name, input) pairs
    usage: tuple | None = (11, 7)  # tokens read and written
    out_of_tokens: bool = False


class ModelServer(Site):
    """Answers with the next item of `script`: text, a `Say`, an aiohttp response, or a function of the request
    that returns one of those. Once the script is used up it says `default`."""

    def __init__(self, *script, default="OK"):
        super().__init__()
        self.script, self.default, self._numbers = deque(script), default, count(1)
        for path in PATHS.values():
            self[path] = self._answer

    def will(self, *script):
        self.script += script

    @property
    def environment(self):
        return {"OPENAI_BASE_URL": f"{self.url}/v1", "ANTHROPIC_BASE_URL": self.url}

    @property
    def requests(self):
        return [json.loads(hit.body) for hit in self.hits if hit.path.partition("?")[0] in PATHS.values()]

    async def _answer(self, request):
        step = self.script.popleft() if self.script else self.default
        step = step(request) if callable(step) else step
        step = await step if hasattr(step, "__await__") else step
        if isinstance(step, web.StreamResponse):
            return step
        api = next(api for api, path in PATHS.items() if path == request.path)
        say, number = Say(step) if isinstance(step, str) else step, next(self._numbers)
        if not (await request.json()).get("stream"):
            return web.json_response(reply(api, say, number))
        response = await event_stream(request)
        for event in events(api, say, number):
            await response.write(event)
        return response


async def event_stream(request):
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    return response


def reply(api, say, number=1):
    """The unstreamed reply, as JSON."""
    calls = [(f"call_{number}_{index}", *call) for index, call in enumerate(say.calls)]
    body = {"chat": _chat, "responses": _responses, "messages": _messages}[api](say.text, calls, number)
    if say.out_of_tokens and api == "chat":
        body["choices"][0]["finish_reason"] = "length"
    elif say.out_of_tokens:
        body |= {"stop_reason": "max_tokens"} if api == "messages" else {"status": "incomplete"}
    if say.usage:
        names = ("prompt_tokens", "completion_tokens") if api == "chat" else ("input_tokens", "output_tokens")
        body["usage"] = dict(zip(names, say.usage, strict=True))
    return {"id": f"reply_{number}", "model": "scripted", **body}


def events(api, say, number=1):
    """The same reply as server-sent events, with its text in pieces of four characters."""
    split = {"chat": _chat_events, "responses": _responses_events, "messages": _messages_events}[api]
    return encoded(api, split(reply(api, say, number)))


def encoded(api, whole):
    """The bytes of each event of a stream."""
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
        if block["type"] == "text":
            empty, kind, name, text = {"text": ""}, "text_delta", "text", block["text"]
        else:
            empty, kind, name, text = (
                {"input": {}},
                "input_json_delta",
                "partial_json",
                json.dumps(block["input"]),
            )
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        for piece in _pieces(text):
            yield {"type": "content_block_delta", "index": index, "delta": {"type": kind, name: piece}}
        yield {"type": "content_block_stop", "index": index}
    late = {"usage": {"output_tokens": body["usage"]["output_tokens"]}} if "usage" in body else {}
    yield {"type": "message_delta", "delta": {"stop_reason": body["stop_reason"]}, **late}
    yield {"type": "message_stop"}
