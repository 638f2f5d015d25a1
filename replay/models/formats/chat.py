"""OpenAI's Chat Completions, and the servers that imitate it."""

import copy
from collections.abc import Iterator, Sequence

from replay.cassette.records import Json
from replay.models.content import (
    count,
    new_call_id,
    sendable_arguments,
    tool_call,
    turn,
    unless_finished,
    without_nulls,
)
from replay.models.tools import Tool, ToolResult, ToolUse
from replay.models.wire_format import Assembly, Object, Replayer, Turn, Usage, Writer

_SENT_WHOLE = frozenset({"id", "type", "role", "format", "channel"})
_LISTS_OF_WHOLE_ITEMS = frozenset({"annotations", "images"})


class ChatAssembly(Assembly):
    def __init__(self) -> None:
        self._reply: Object = {}
        self._choices: dict[int, Object] = {}

    def add(self, event: Object) -> None:
        # Azure's content filter sends chunks whose id and model are blank.
        self._reply |= {name: value for name, value in event.items() if value or name not in self._reply}
        for piece in event.get("choices") or ():
            index = piece.get("index") or 0
            choice = self._choices.setdefault(
                index, {"index": index, "message": {"role": "assistant", "content": None}}
            )
            _merge(choice["message"], piece.get("delta") or {})
            choice["finish_reason"] = piece.get("finish_reason") or choice.get("finish_reason")
            self.finished = all(each["finish_reason"] for each in self._choices.values())

    def body(self) -> Object:
        for choice in self._choices.values():
            for call in choice["message"].get("tool_calls") or ():
                call.pop("index", None)
        self._reply.pop("obfuscation", None)
        choices = [self._choices[index] for index in sorted(self._choices)]
        return without_nulls(self._reply) | {"object": "chat.completion", "choices": choices}


def _merge(whole: Object, delta: Object) -> None:
    """Vendors' own fields, such as `reasoning_content`, are joined by the same rules as the standard ones."""
    for name, piece in without_nulls(delta).items():
        held = whole.get(name)
        if name == "content" and held and type(held) is not type(piece):
            held, piece = _as_parts(held), _as_parts(piece)
        if isinstance(piece, list):
            whole[name] = held = held or []
            for item in piece:
                if (begun := _continued_by(item, held, name)) is None:
                    held.append(item)
                else:
                    _merge(begun, item)
        elif isinstance(piece, dict) and held:
            _merge(held, piece)
        elif isinstance(piece, str) and held:
            # Some servers repeat a tool's name in each delta, and some send it in pieces.
            repeated = name in _SENT_WHOLE or (name == "name" and piece == held)
            whole[name] = (piece or held) if repeated else held + piece
        else:
            whole[name] = piece


def _as_parts(content: Json) -> Json:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _continued_by(item: Json, held: list[Json], name: str) -> Json:
    if name in _LISTS_OF_WHOLE_ITEMS or not isinstance(item, dict):
        return None
    begun = next((each for each in reversed(held) if each.get("index") == item.get("index")), None)
    if begun is None:
        return None
    if name != "tool_calls":
        return begun if item.get("type") in (None, begun.get("type")) else None
    # Some servers give every call the same index, or none, and some give no id either.
    if item.get("id") and begun.get("id"):
        return begun if item["id"] == begun["id"] else None
    return None if item.get("index") is None and (item.get("function") or {}).get("name") else begun


class ChatCompletions(Writer, Replayer):
    path = "/chat/completions"
    assembly = ChatAssembly
    ends_with_done = True

    def turns(self, message: Json) -> list[Turn]:
        spoken = (message.get("audio") or {}).get("transcript")
        content = message.get("content") or message.get("refusal") or spoken
        said = turn(message["role"], content, message.get("tool_call_id"))
        for call in message.get("tool_calls") or ():
            tool = call.get("function") or call.get("custom") or {}
            arguments = tool.get("arguments", tool.get("input", ""))
            said.tool_calls.append(tool_call(call.get("id"), tool.get("name"), arguments))
        if legacy := message.get("function_call"):
            said.tool_calls.append(tool_call("", legacy.get("name"), legacy.get("arguments")))
        return [said]

    def reply_turns(self, reply: Object) -> list[Turn]:
        """Of several choices, only the first is part of the conversation."""
        return self.turns(reply["choices"][0]["message"] | {"role": "assistant"})

    def stopped_early(self, reply: Object) -> str | None:
        return unless_finished(reply["choices"][0].get("finish_reason"))

    def usage(self, counts: Object) -> Usage:
        """Gemini counts its thinking only in the total."""
        read, written = count(counts, "prompt_tokens"), count(counts, "completion_tokens")
        if read is not None and (total := count(counts, "total_tokens")):
            written = max(written or 0, total - read)
        return Usage(read, written)

    def json_output(self, schema: Object, model: str) -> Object:
        named = {"name": "reply", "strict": True, "schema": schema}
        return {"response_format": {"type": "json_schema", "json_schema": named}}

    def tool(self, tool: Tool) -> Object:
        described = {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}
        return {"type": "function", "function": described}

    def calls(self, uses: Sequence[ToolUse]) -> list[Object]:
        calls = [
            {
                "id": use.id,
                "type": "function",
                "function": {"name": use.name, "arguments": sendable_arguments(use.input)},
            }
            for use in uses
        ]
        return [{"role": "assistant", "content": None, "tool_calls": calls}]

    def results(self, results: Sequence[ToolResult]) -> list[Object]:
        return [{"role": "tool", "tool_call_id": result.id, "content": result.text} for result in results]

    def echo(self, reply: Object) -> list[Object]:
        message = copy.deepcopy(reply["choices"][0]["message"]) | {"role": "assistant"}
        for call in message.get("tool_calls") or ():
            call["id"] = call.get("id") or new_call_id()
            call["function"]["arguments"] = sendable_arguments(call["function"].get("arguments"))
        return [message]

    def events(self, reply: Object, request: Object) -> Iterator[Object]:
        head = {name: value for name, value in reply.items() if name not in ("usage", "error")}
        head["object"] = "chat.completion.chunk"
        usage = {"usage": reply["usage"]} if reply.get("usage") else {}
        # Only a client that asks for a chunk of usage is ready for one without choices.
        apart = (request.get("stream_options") or {}).get("include_usage")
        for position, choice in enumerate(reply["choices"]):
            delta = dict(choice["message"])
            if calls := delta.get("tool_calls"):
                delta["tool_calls"] = [{**call, "index": index} for index, call in enumerate(calls)]
            yield head | {"choices": [{"index": position, "delta": delta, "finish_reason": None}]}
            end = {"index": position, "delta": {}, "finish_reason": choice.get("finish_reason")}
            yield head | {"choices": [end]} | ({} if apart else usage)
        if error := reply.get("error"):
            yield {"error": error}
        elif apart and usage:
            yield head | {"choices": []} | usage


WIRE = ChatCompletions()
