"""Writing requests in each wire format."""

import copy
import json
import uuid
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from replay.cassette.records import Json, ModelApi
from replay.models.wire_format import Object, parsed_arguments


class Tool(NamedTuple):
    name: str
    description: str = ""
    input_schema: Json = None


class ToolUse(NamedTuple):
    id: str
    name: str
    input: Json  # text, if the model's arguments were not JSON


class ToolResult(NamedTuple):
    id: str
    text: str
    failed: bool = False


class Dialect(ABC):
    default_limit: ClassVar[int | None] = None

    def headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    def base_path(self, given: str) -> str:
        return given

    def json_output(self, schema: Object) -> Object:
        """The settings that hold a reply to a schema, where every model of the API takes them."""
        return {}

    @abstractmethod
    def tool(self, name: str, description: str, schema: Json) -> Object: ...

    @abstractmethod
    def calls(self, uses: Sequence[ToolUse]) -> list[Object]:
        """Calls that no reply made, such as those of earlier context."""

    @abstractmethod
    def results(self, results: Sequence[ToolResult]) -> list[Object]: ...

    @abstractmethod
    def echo(self, reply: Object) -> list[Object]:
        """The reply as history: as received, but for missing ids and arguments that servers would refuse."""


def _new_id() -> str:
    return f"call_{uuid.uuid4().hex[:24]}"


def _arguments(given: Json) -> str:
    if isinstance(given, dict):
        return json.dumps(given)
    return given if given and isinstance(given, str) and isinstance(parsed_arguments(given), dict) else "{}"


class _Chat(Dialect):
    def json_output(self, schema: Object) -> Object:
        named = {"name": "reply", "strict": True, "schema": schema}
        return {"response_format": {"type": "json_schema", "json_schema": named}}

    def tool(self, name: str, description: str, schema: Json) -> Object:
        return {
            "type": "function",
            "function": {"name": name, "description": description, "parameters": schema},
        }

    def calls(self, uses: Sequence[ToolUse]) -> list[Object]:
        calls = [
            {
                "id": use.id,
                "type": "function",
                "function": {"name": use.name, "arguments": _arguments(use.input)},
            }
            for use in uses
        ]
        return [{"role": "assistant", "content": None, "tool_calls": calls}]

    def results(self, results: Sequence[ToolResult]) -> list[Object]:
        return [{"role": "tool", "tool_call_id": result.id, "content": result.text} for result in results]

    def echo(self, reply: Object) -> list[Object]:
        message = copy.deepcopy(reply["choices"][0]["message"]) | {"role": "assistant"}
        for call in message.get("tool_calls") or ():
            call["id"] = call.get("id") or _new_id()
            call["function"]["arguments"] = _arguments(call["function"].get("arguments"))
        return [message]


class _Responses(Dialect):
    def json_output(self, schema: Object) -> Object:
        return {
            "text": {"format": {"type": "json_schema", "name": "reply", "strict": True, "schema": schema}}
        }

    def tool(self, name: str, description: str, schema: Json) -> Object:
        # Left to itself, this API makes every optional property required.
        return {
            "type": "function",
            "name": name,
            "description": description,
            "parameters": schema,
            "strict": False,
        }

    def calls(self, uses: Sequence[ToolUse]) -> list[Object]:
        return [
            {"type": "function_call", "call_id": use.id, "name": use.name, "arguments": _arguments(use.input)}
            for use in uses
        ]

    def results(self, results: Sequence[ToolResult]) -> list[Object]:
        return [{"type": "function_call_output", "call_id": each.id, "output": each.text} for each in results]

    def echo(self, reply: Object) -> list[Object]:
        items: list[Object] = copy.deepcopy(reply["output"])
        for item in items:
            if item.get("type") == "function_call":
                item["call_id"] = item.get("call_id") or item.get("id") or _new_id()
                item["arguments"] = _arguments(item.get("arguments"))
        return items


class _Messages(Dialect):
    default_limit = 4096  # the API requires one

    def headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})

    def base_path(self, given: str) -> str:
        return given.removesuffix("/v1") + "/v1"

    def tool(self, name: str, description: str, schema: Json) -> Object:
        return {"name": name, "description": description, "input_schema": schema}

    def calls(self, uses: Sequence[ToolUse]) -> list[Object]:
        blocks = [{"type": "tool_use", "id": use.id, "name": use.name, "input": use.input} for use in uses]
        return [{"role": "assistant", "content": blocks}]

    def results(self, results: Sequence[ToolResult]) -> list[Object]:
        blocks = [
            {
                "type": "tool_result",
                "tool_use_id": result.id,
                "content": result.text,
                "is_error": result.failed,
            }
            for result in results
        ]
        return [{"role": "user", "content": blocks}]

    def echo(self, reply: Object) -> list[Object]:
        blocks = copy.deepcopy(reply["content"])
        for block in blocks:
            if block["type"] == "tool_use":
                block["id"] = block.get("id") or _new_id()
                block["input"] = json.loads(_arguments(block.get("input")))
        return [{"role": "assistant", "content": blocks}] if blocks else []  # an empty one is refused


DIALECTS: dict[ModelApi, Dialect] = {"chat": _Chat(), "responses": _Responses(), "messages": _Messages()}
