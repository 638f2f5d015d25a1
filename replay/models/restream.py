"""A stored reply as the event stream that it came in, with each part in one piece."""

import json
from collections.abc import Iterator

from replay.cassette.records import Json, ModelApi

Event = dict[str, Json]
_BEFORE_ITS_DELTAS: dict[str, Event] = {"message": {"content": []}, "function_call": {"arguments": ""}}


def restream(api: ModelApi, reply: Event) -> str:
    if api == "chat":
        return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in _chat(reply)) + "data: [DONE]\n\n"
    events = _responses(reply) if api == "responses" else _messages(reply)
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def _chat(reply: Event) -> Iterator[Event]:
    head = {**reply, "object": "chat.completion.chunk", "usage": None}
    for position, choice in enumerate(reply["choices"]):
        delta = dict(choice["message"])
        if calls := delta.get("tool_calls"):
            delta["tool_calls"] = [{**call, "index": index} for index, call in enumerate(calls)]
        yield {**head, "choices": [{"index": position, "delta": delta, "finish_reason": None}]}
        yield {
            **head,
            "choices": [{"index": position, "delta": {}, "finish_reason": choice.get("finish_reason")}],
        }
    if reply.get("usage"):
        yield {**head, "choices": [], "usage": reply["usage"]}


def _responses(reply: Event) -> Iterator[Event]:
    events: list[tuple[str, Event]] = [
        ("created", {"response": {**reply, "status": "in_progress", "output": []}})
    ]
    for index, item in enumerate(reply["output"]):
        place = {"output_index": index, "item_id": item.get("id")}
        emptied = _BEFORE_ITS_DELTAS.get(item["type"], {})
        events.append(("output_item.added", {"output_index": index, "item": {**item, **emptied}}))
        if item["type"] == "function_call":
            events.append(("function_call_arguments.delta", {**place, "delta": item["arguments"]}))
            events.append(("function_call_arguments.done", {**place, "arguments": item["arguments"]}))
        for number, part in enumerate(item["content"] if item["type"] == "message" else ()):
            within = {**place, "content_index": number, "logprobs": []}
            events.append(("content_part.added", {**within, "part": {**part, "text": ""}}))
            events.append(("output_text.delta", {**within, "delta": part.get("text", "")}))
            events.append(("output_text.done", {**within, "text": part.get("text", "")}))
            events.append(("content_part.done", {**within, "part": part}))
        events.append(("output_item.done", {"output_index": index, "item": item}))
    events.append(("completed", {"response": reply}))
    return (
        {"type": f"response.{name}", "sequence_number": number, **fields}
        for number, (name, fields) in enumerate(events)
    )


def _messages(reply: Event) -> Iterator[Event]:
    yield {"type": "message_start", "message": {**reply, "content": [], "stop_reason": None}}
    for index, block in enumerate(reply["content"]):
        start, deltas = block, []
        if block["type"] == "text":
            start, deltas = {**block, "text": ""}, [{"type": "text_delta", "text": block["text"]}]
        elif block["type"] == "tool_use":
            start, deltas = (
                {**block, "input": {}},
                [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}],
            )
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": reply.get("stop_reason"), "stop_sequence": reply.get("stop_sequence")}
    yield {"type": "message_delta", "delta": stop, "usage": reply.get("usage") or {"output_tokens": 0}}
    yield {"type": "message_stop"}
