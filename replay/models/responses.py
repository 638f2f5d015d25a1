"""OpenAI's Responses."""

from replay.cassette.records import Json
from replay.models.wire_format import Assembly, Object, Turn, Usage, WireFormat, count, tool_call, turn

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
# For each kind of delta: the item's list that it goes into, the type of that part, and the field that grows.
_PART_DELTAS = {
    "response.output_text.delta": ("content", "output_text", "text"),
    "response.refusal.delta": ("content", "refusal", "refusal"),
    "response.reasoning_text.delta": ("content", "reasoning_text", "text"),
    "response.reasoning_summary_text.delta": ("summary", "summary_text", "text"),
}
_ITEM_DELTAS = {
    "response.function_call_arguments.delta": "arguments",
    "response.mcp_call_arguments.delta": "arguments",
    "response.custom_tool_call_input.delta": "input",
    "response.code_interpreter_call_code.delta": "code",
}
_INPUT_FIELDS = ("arguments", "input", "action", "actions", "operation", "queries", "code")


class ResponsesAssembly(Assembly):
    def __init__(self) -> None:
        self._reply: Object = {}
        self._items: dict[Json, Object] = {}

    def add(self, event: Object) -> None:
        kind = event["type"]
        if "response" in event:
            self._reply = dict(event["response"])
            self.finished = kind in _LAST_EVENTS
        elif kind in ("response.output_item.added", "response.output_item.done"):
            self._items[event.get("output_index", event["item"].get("id"))] = event["item"]
        elif kind in _ITEM_DELTAS:
            item, name = self._item(event), _ITEM_DELTAS[kind]
            item[name] = (item.get(name) or "") + event["delta"]
        elif kind in _PART_DELTAS:
            holder, part_type, name = _PART_DELTAS[kind]
            item, index = self._item(event), event.get(f"{holder}_index", 0)
            parts = item[holder] = item.get(holder) or []
            if index == len(parts):
                parts.append({"type": part_type, name: ""})
            parts[index][name] += event["delta"]

    def _item(self, event: Object) -> Object:
        place = event.get("output_index", event.get("item_id"))
        return self._items.setdefault(place, {"type": "message", "role": "assistant"})

    def body(self) -> Object:
        whole = self._reply.get("output") if self.finished else None
        return self._reply | {"output": whole or list(self._items.values())}


class Responses(WireFormat):
    api = "responses"
    path = "/responses"
    history_field = "input"
    system_field = "instructions"
    assembly = ResponsesAssembly

    def turns(self, message: Json) -> list[Turn]:
        if isinstance(message, str):
            return [Turn("user", message)]
        if "role" in message:
            return [turn(message["role"], message.get("content"))]
        kind = message.get("type") or ""
        if kind.endswith("_call_output"):
            result = turn("tool", message.get("output"))
            result.answers = str(message.get("call_id") or "")
            return [result]
        if kind.endswith("_call"):
            arguments: Json = next((message[name] for name in _INPUT_FIELDS if name in message), {})
            name = message.get("name") or kind.removesuffix("_call")
            call = tool_call(message.get("call_id") or message.get("id"), name, arguments)
            return [Turn("assistant", tool_calls=[call])]
        return []  # reasoning, or a reference to an item that the server holds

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
        return turns

    def stopped_early(self, reply: Object) -> str | None:
        if reply.get("status") != "incomplete":
            return None
        return str((reply.get("incomplete_details") or {}).get("reason") or "incomplete")

    def usage(self, counts: Object) -> Usage:
        return Usage(count(counts, "input_tokens"), count(counts, "output_tokens"))

    def continues(self, request: Object) -> Json:
        return request.get("previous_response_id") or request.get("conversation")
