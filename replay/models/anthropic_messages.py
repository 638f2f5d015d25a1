"""Anthropic's Messages."""

from replay.cassette.records import Json
from replay.models.wire_format import (
    Assembly,
    Object,
    Turn,
    Usage,
    WireFormat,
    count,
    parsed_arguments,
    tool_call,
    turn,
    without_nulls,
)

_CACHE_COUNTS = ("cache_creation_input_tokens", "cache_read_input_tokens")


class MessagesAssembly(Assembly):
    def __init__(self) -> None:
        self._reply: Object = {}
        self._blocks: dict[int, Object] = {}
        self._inputs: dict[int, str] = {}

    def add(self, event: Object) -> None:
        match event["type"]:
            case "message_start":
                self._reply = dict(event["message"])
                # The count of output tokens is not final until `message_delta`.
                (self._reply.get("usage") or {}).pop("output_tokens", None)
            case "content_block_start":
                self._blocks[event["index"]] = dict(event["content_block"])
            case "content_block_delta":
                self._grow(event["index"], event["delta"])
            case "message_delta":
                self._reply |= without_nulls(event.get("delta"))
                if usage := without_nulls(event.get("usage")):
                    self._reply["usage"] = without_nulls(self._reply.get("usage")) | usage
                self.finished = bool(self._reply.get("stop_reason"))
            case "message_stop":
                self.finished = True

    def _grow(self, index: int, delta: Object) -> None:
        block = self._blocks[index]
        for name, piece in delta.items():
            if name == "partial_json":
                self._inputs[index] = self._inputs.get(index, "") + piece
            elif name == "citation":
                block["citations"] = [*(block.get("citations") or ()), piece]
            elif name != "type" and isinstance(piece, str):
                block[name] = (block.get(name) or "") + piece

    def body(self) -> Object:
        for index, text in self._inputs.items():
            self._blocks[index]["input"] = parsed_arguments(text)
        return self._reply | {"content": list(self._blocks.values())}


class AnthropicMessages(WireFormat):
    api = "messages"
    path = "/messages"
    system_field = "system"
    assembly = MessagesAssembly

    def turns(self, message: Json) -> list[Turn]:
        """Tool results travel inside a user message, and are messages of their own here."""
        content = message["content"]
        said, results = turn(message["role"], content), []
        for block in content if isinstance(content, list) else ():
            if block["type"] == "tool_result":
                results.append(turn("tool", block.get("content")))
                results[-1].answers = str(block.get("tool_use_id") or "")
            elif block["type"].endswith("tool_use"):
                said.tool_calls.append(tool_call(block.get("id"), block.get("name"), block.get("input")))
        return results if results and not (said.text or said.attachments) else [*results, said]

    def reply_turns(self, reply: Object) -> list[Turn]:
        return self.turns(reply | {"role": "assistant"})

    def stopped_early(self, reply: Object) -> str | None:
        reason = reply.get("stop_reason")
        return reason if reason in ("max_tokens", "model_context_window_exceeded", "pause_turn") else None

    def usage(self, counts: Object) -> Usage:
        """Unlike OpenAI's, `input_tokens` leaves out what was read from or written to the cache."""
        read = count(counts, "input_tokens")
        if read is not None:
            read += sum(count(counts, name) or 0 for name in _CACHE_COUNTS)
        return Usage(read, count(counts, "output_tokens"))
