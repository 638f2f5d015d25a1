"""OpenAI's Responses."""

import copy
from collections.abc import Iterator, Sequence

from replay.cassette.records import Json
from replay.models.content import count, new_call_id, sendable_arguments, tool_call, turn, without_nulls
from replay.models.tools import Tool, ToolResult, ToolUse
from replay.models.wire_format import Assembly, Object, Replayer, Turn, Usage, Writer

_LAST_EVENTS = ("completed", "incomplete", "failed")
# Events are named here without `response.` in front and `.delta` behind.
# For each type of item: the event that streams it, and the field that grows.
_ITEMS = {
    "function_call": ("function_call_arguments", "arguments"),
    "mcp_call": ("mcp_call_arguments", "arguments"),
    "custom_tool_call": ("custom_tool_call_input", "input"),
    "code_interpreter_call": ("code_interpreter_call_code", "code"),
}
# The same for each type of part, and then the item's list that holds it.
_PARTS = {
    "output_text": ("output_text", "text", "content"),
    "refusal": ("refusal", "refusal", "content"),
    "reasoning_text": ("reasoning_text", "text", "content"),
    "summary_text": ("reasoning_summary_text", "text", "summary"),
}
_PART_EVENTS = {"summary": "reasoning_summary_part", "content": "content_part"}
_ITEM_DELTAS = {f"{event}.delta": field for event, field in _ITEMS.values()}
_PART_DELTAS = {f"{event}.delta": (kind, field, holder) for kind, (event, field, holder) in _PARTS.items()}
_INPUT_FIELDS = ("arguments", "input", "action", "actions", "operation", "queries", "code")


class ResponsesAssembly(Assembly):
    def __init__(self) -> None:
        self._reply: Object = {}
        self._items: dict[Json, Object] = {}
        self._transcript: list[str] = []

    def add(self, event: Object) -> None:
        kind = event["type"].removeprefix("response.")
        if "response" in event:
            self._reply = dict(event["response"])
            self.finished = kind in _LAST_EVENTS
            if self.finished and self._reply.get("status") in (None, "in_progress"):
                self._reply["status"] = kind
        elif kind in ("output_item.added", "output_item.done"):
            if item := event.get("item"):
                self._items[event.get("output_index", item.get("id"))] = dict(item)
        elif kind in _ITEM_DELTAS:
            _append(self._item(event), _ITEM_DELTAS[kind], event["delta"])
        elif kind in _PART_DELTAS:
            part_type, field, holder = _PART_DELTAS[kind]
            index = event.get(f"{holder}_index", 0)
            parts = _reaching(self._item(event), holder, index, {"type": part_type})
            _append(parts[index], field, event["delta"])
        elif kind in ("shell_call_command.added", "shell_call_command.delta"):
            index = event["command_index"]
            commands = _reaching(self._item(event).setdefault("action", {}), "commands", index, "")
            commands[index] = event["command"] if "command" in event else commands[index] + event["delta"]
        elif kind == "shell_call_output_content.delta":
            index = event["command_index"]
            output = _reaching(self._item(event), "output", index, {})[index]
            for field, piece in without_nulls(event["delta"]).items():
                _append(output, field, piece)
        elif kind == "audio.transcript.delta":
            self._transcript.append(event["delta"])
        elif kind == "error":
            self._reply["error"] = event.get("error") or {
                name: event.get(name) for name in ("code", "message")
            }

    def _item(self, event: Object) -> Object:
        place = event.get("output_index", event.get("item_id"))
        return self._items.setdefault(place, {"type": "message", "role": "assistant"})

    def body(self) -> Object:
        whole = self._reply.get("output") if self.finished else None
        # Speech belongs to no item, so only the stream has it.
        spoken = {"audio": {"transcript": "".join(self._transcript)}} if self._transcript else {}
        return self._reply | {"output": whole or list(self._items.values())} | spoken


def _append(holder: Object, field: str, piece: str) -> None:
    holder[field] = (holder.get(field) or "") + piece


def _reaching(holder: Object, field: str, index: int, empty: Json) -> list[Json]:
    """The list in `field`, with one more entry if `index` is the next."""
    entries: list[Json] = holder.get(field) or []
    holder[field] = entries
    if index == len(entries):
        entries.append(empty)
    return entries


class Responses(Writer, Replayer):
    path = "/responses"
    assembly = ResponsesAssembly
    history_field = "input"
    system_field = "instructions"

    def turns(self, message: Json) -> list[Turn]:
        if isinstance(message, str):
            return [Turn("user", message)]
        kind = message.get("type") or "message"
        identity = message.get("call_id") or message.get("id")
        if kind == "message" and "role" in message:
            said = turn(message["role"], message.get("content"))
            said.commentary = message.get("phase") == "commentary"
            return [said]
        if kind.endswith("_output"):
            return [turn("tool", message.get("output", message.get("result")), identity)]
        if kind.endswith("_call") or kind == "program":
            arguments: Json = next((message[name] for name in _INPUT_FIELDS if name in message), {})
            name = message.get("name") or kind.removesuffix("_call")
            return [Turn("assistant", tool_calls=[tool_call(identity, name, arguments)])]
        return []  # reasoning, a change of settings, or a reference to an item that the server holds

    def reply_turns(self, reply: Object) -> list[Turn]:
        """Calls join the text before them, as they do in the other APIs."""
        if reply.get("status") == "queued":
            raise ValueError("it is being made in the background")
        turns: list[Turn] = []
        for said in (said for item in reply["output"] for said in self.turns(item)):
            if turns and said.tool_calls and turns[-1].role == "assistant":
                turns[-1].tool_calls += said.tool_calls
            else:
                turns.append(said)
        if reply.get("audio") and not any(said.text for said in turns if said.role == "assistant"):
            turns.insert(0, turn("assistant", reply["audio"]["transcript"]))
        return turns

    def stopped_early(self, reply: Object) -> str | None:
        if (status := reply.get("status")) in (None, "completed"):
            return None
        return str((reply.get("incomplete_details") or {}).get("reason") or status)

    def usage(self, counts: Object) -> Usage:
        return Usage(count(counts, "input_tokens"), count(counts, "output_tokens"))

    def continues(self, request: Object) -> Json:
        return request.get("previous_response_id") or request.get("conversation")

    def json_output(self, schema: Object, model: str) -> Object:
        named = {"type": "json_schema", "name": "reply", "strict": True, "schema": schema}
        return {"text": {"format": named}}

    def tool(self, tool: Tool) -> Object:
        described = {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}
        # Left to itself, this API makes every optional property required.
        return {"type": "function", **described, "strict": False}

    def calls(self, uses: Sequence[ToolUse]) -> list[Object]:
        return [
            {
                "type": "function_call",
                "call_id": use.id,
                "name": use.name,
                "arguments": sendable_arguments(use.input),
            }
            for use in uses
        ]

    def results(self, results: Sequence[ToolResult]) -> list[Object]:
        return [{"type": "function_call_output", "call_id": each.id, "output": each.text} for each in results]

    def echo(self, reply: Object) -> list[Object]:
        items: list[Object] = copy.deepcopy(reply["output"])
        for item in items:
            if item.get("type") == "function_call":
                item["call_id"] = item.get("call_id") or item.get("id") or new_call_id()
                item["arguments"] = sendable_arguments(item.get("arguments"))
        return items

    def events(self, reply: Object, request: Object) -> Iterator[Object]:
        for number, (name, fields) in enumerate(_reply_events(reply)):
            kind = name if name == "error" else f"response.{name}"
            yield {**fields, "type": kind, "sequence_number": number}


def _reply_events(reply: Object) -> Iterator[tuple[str, Object]]:
    begun = {name: value for name, value in reply.items() if name not in ("usage", "error", "audio")}
    yield "created", {"response": begun | {"status": "in_progress", "output": []}}
    for index, item in enumerate(reply["output"]):
        yield from _item_events(item, {"output_index": index, "item_id": item.get("id")})
    if spoken := reply.get("audio"):
        yield "audio.transcript.delta", {"delta": spoken["transcript"]}
        yield "audio.transcript.done", {}
    if (status := reply.get("status") or "completed") in _LAST_EVENTS:
        yield status, {"response": reply}
    elif isinstance(error := reply.get("error"), dict):
        yield "error", error


def _item_events(item: Object, place: Object) -> Iterator[tuple[str, Object]]:
    holders = [name for name in _PART_EVENTS if item["type"] in ("message", "reasoning") and item.get(name)]
    emptied: Object = {holder: [] for holder in holders}
    event, field = _ITEMS.get(item["type"], ("", ""))
    if item.get(field):
        emptied[field] = ""
    yield "output_item.added", place | {"item": item | emptied}
    if field in emptied:
        yield from _field_events(event, field, item, place)
    for holder in holders:
        for index, part in enumerate(item[holder]):
            within = place | {f"{holder}_index": index}
            event, field, _ = _PARTS.get(part["type"], ("", "", ""))
            yield f"{_PART_EVENTS[holder]}.added", within | {"part": part | ({field: ""} if field else {})}
            if field:
                yield from _field_events(event, field, part, within | {"logprobs": []})
            yield f"{_PART_EVENTS[holder]}.done", within | {"part": part}
    yield "output_item.done", place | {"item": item}


def _field_events(event: str, field: str, holder: Object, place: Object) -> Iterator[tuple[str, Object]]:
    yield f"{event}.delta", place | {"delta": holder[field]}
    yield f"{event}.done", place | {field: holder[field]}


WIRE = Responses()
