"""Anthropic's Messages."""

import copy
import json
from collections.abc import Iterator, Sequence
from typing import Self

from replay.cassette.records import Json
from replay.models.content import (
    count,
    new_call_id,
    parsed_arguments,
    sendable_arguments,
    tool_call,
    turn,
    unless_finished,
    without_nulls,
)
from replay.models.tools import Tool, ToolResult, ToolUse
from replay.models.wire_format import Assembly, Object, Replayer, RequestHead, Turn, Usage, Writer

_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_THINKING = ("thinking", "redacted_thinking")
_STOP_FIELDS = ("stop_reason", "stop_sequence", "stop_details")
# For each type of block, the fields that arrive in a delta of their own name.
_STREAMED_FIELDS = {"text": ("text",), "thinking": ("thinking", "signature")}
_SENT_WHOLE = ("signature_delta", "compaction_delta")


class MessagesAssembly(Assembly):
    def __init__(self) -> None:
        self._reply: Object = {}
        self._blocks: dict[int, Object] = {}
        self._inputs: dict[int, str] = {}

    def add(self, event: Object) -> None:
        match event["type"]:
            case "message_start":
                self._reply = dict(event["message"])
                self._blocks = dict(enumerate(map(dict, self._reply.get("content") or ())))
                self._inputs = {}
                # The count of output tokens is not final until `message_delta`.
                (self._reply.get("usage") or {}).pop("output_tokens", None)
            case "content_block_start":
                self._blocks[event["index"]] = block = dict(event["content_block"])
                if block.get("type") == "fallback":
                    self._reply["model"] = block["to"]["model"]
            case "content_block_delta":
                self._grow(event["index"], event["delta"])
            case "content_block_stop" if event.get("incomplete"):
                self._set_aside(event["index"])
            case "message_delta":
                self._end(without_nulls(event))
            case "message_stop":
                self.finished = True
            case "error":
                self._reply["error"] = event.get("error")

    def _grow(self, index: int, delta: Object) -> None:
        block = self._blocks[index]
        for name, piece in delta.items():
            if name == "partial_json":
                self._inputs[index] = self._inputs.get(index, "") + piece
            elif name == "citation":
                block["citations"] = [*(block.get("citations") or ()), piece]
            elif name != "type" and isinstance(piece, str):
                block[name] = piece if delta.get("type") in _SENT_WHOLE else (block.get(name) or "") + piece

    def _set_aside(self, index: int) -> None:
        """Such a block is no part of the message, and the next one takes its index."""
        block = self._blocks.pop(index)
        if index in self._inputs:
            block["partial_json"] = self._inputs.pop(index)
        self._reply["incomplete_content"] = [block | {"type": f"incomplete_{block['type']}"}]

    def _end(self, event: Object) -> None:
        del event["type"]
        if usage := without_nulls(event.pop("usage", None)):
            self._reply["usage"] = without_nulls(self._reply.get("usage")) | usage
        self._reply |= without_nulls(event.pop("delta", None)) | event
        self.finished = bool(self._reply.get("stop_reason"))

    def body(self) -> Object:
        for index, text in self._inputs.items():
            if text:
                self._blocks[index]["input"] = parsed_arguments(text)
        return self._reply | {"content": list(self._blocks.values())}


class AnthropicMessages(Writer, Replayer):
    path = "/messages"
    assembly = MessagesAssembly
    system_field = "system"

    def recognise(self, head: RequestHead) -> Self | None:
        """Other APIs have paths that end alike, such as that of a thread's messages."""
        says_so = "anthropic-version" in head.headers or head.path.endswith(f"/v1{self.path}")
        return super().recognise(head) if says_so else None

    def turns(self, message: Json) -> list[Turn]:
        """Tool results travel inside a user message, and are messages of their own here."""
        content = message["content"]
        said, results = turn(message["role"], content), []
        for block in content if isinstance(content, list) else ():
            if block["type"] == "tool_result":
                results.append(turn("tool", block.get("content"), block.get("tool_use_id")))
            elif block["type"].endswith("tool_use"):
                said.tool_calls.append(tool_call(block.get("id"), block.get("name"), block.get("input")))
        return results if results and not (said.text or said.attachments) else [*results, said]

    def reply_turns(self, reply: Object) -> list[Turn]:
        return self.turns(reply | {"role": "assistant"})

    def stopped_early(self, reply: Object) -> str | None:
        return unless_finished(reply.get("stop_reason"))

    def usage(self, counts: Object) -> Usage:
        """Unlike OpenAI's, these totals leave out the cache, and what it took to compact the history."""
        parts = [counts, *(each for each in counts.get("iterations") or () if each["type"] == "compaction")]

        def total(*names: str) -> int | None:
            if count(counts, names[0]) is None:
                return None
            return sum(count(part, name) or 0 for part in parts for name in names)

        return Usage(total(*_INPUT_COUNTS), total("output_tokens"))

    def request_path(self, base_path: str) -> str:
        return base_path.removesuffix("/v1") + "/v1" + self.path

    def headers(self, key: str) -> dict[str, str]:
        return super().headers(key) | {"anthropic-version": "2026-10-21"}

    def default_limit(self, model: str) -> int:
        """Claude's thinking counts toward it. Another model may have too small a context for as much."""
        return 32_000 if _is_claude(model) else 4096

    def json_output(self, schema: Object, model: str) -> Object:
        held = {"output_config": {"format": {"type": "json_schema", "schema": schema}}}
        return held if _is_claude(model) else {}

    def for_other_tools(self, history: list[Object]) -> list[Object]:
        """A thinking block is signed for the tools that were on offer, and is refused beside any others."""
        kept = (
            each | {"content": [block for block in each["content"] if block["type"] not in _THINKING]}
            if isinstance(each["content"], list)
            else each
            for each in history
        )
        return [each for each in kept if each["content"]]

    def tool(self, tool: Tool) -> Object:
        return {"name": tool.name, "description": tool.description, "input_schema": tool.input_schema}

    def calls(self, uses: Sequence[ToolUse]) -> list[Object]:
        blocks = [{"type": "tool_use", "id": use.id, "name": use.name, "input": use.input} for use in uses]
        return [{"role": "assistant", "content": blocks}]

    def results(self, results: Sequence[ToolResult]) -> list[Object]:
        blocks = [
            {"type": "tool_result", "tool_use_id": each.id, "content": each.text, "is_error": each.failed}
            for each in results
        ]
        return [{"role": "user", "content": blocks}]

    def echo(self, reply: Object) -> list[Object]:
        """Empty text is refused, and so is an empty message."""
        blocks = [copy.copy(block) for block in reply["content"] if block["type"] != "text" or block["text"]]
        for block in blocks:
            if block["type"] == "tool_use":
                block["id"] = block.get("id") or new_call_id()
                block["input"] = json.loads(sendable_arguments(block.get("input")))
        return [{"role": "assistant", "content": blocks}] if blocks else []

    def events(self, reply: Object, request: Object) -> Iterator[Object]:
        usage = {"output_tokens": 0} | (reply.get("usage") or {})
        start = reply | dict.fromkeys(_STOP_FIELDS) | {"content": [], "usage": usage}
        start.pop("error", None)
        yield {"type": "message_start", "message": start}
        for index, block in enumerate(reply["content"]):
            emptied, deltas = _in_deltas(block)
            yield {"type": "content_block_start", "index": index, "content_block": block | emptied}
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", "index": index}
        if error := reply.get("error"):
            yield {"type": "error", "error": error}
            return
        stop = {name: reply.get(name) for name in _STOP_FIELDS}
        yield {"type": "message_delta", "delta": stop, "usage": usage}
        yield {"type": "message_stop"}


def _is_claude(model: str) -> bool:
    return "claude" in model.lower()


def _in_deltas(block: Object) -> tuple[Object, list[Object]]:
    """The fields that are empty when the block starts, and the deltas that fill them."""
    if block["type"].endswith("tool_use"):
        given = block["input"]
        text = given if isinstance(given, str) else json.dumps(given)
        return {"input": {}}, [{"type": "input_json_delta", "partial_json": text}]
    names = [name for name in _STREAMED_FIELDS.get(block["type"], ()) if block.get(name)]
    emptied: Object = dict.fromkeys(names, "")
    deltas = [{"type": f"{name}_delta", name: block[name]} for name in names]
    if block["type"] == "text" and block.get("citations"):
        emptied["citations"] = []
        deltas += [{"type": "citations_delta", "citation": citation} for citation in block["citations"]]
    return emptied, deltas


WIRE = AnthropicMessages()
