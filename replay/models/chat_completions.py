"""OpenAI's Chat Completions, and the servers that imitate it."""

from replay.cassette.records import Json
from replay.models.wire_format import (
    Assembly,
    Object,
    Turn,
    Usage,
    WireFormat,
    count,
    tool_call,
    turn,
    without_nulls,
)

_SENT_WHOLE = frozenset({"id", "type", "role", "name", "format", "channel"})
_LISTS_OF_WHOLE_ITEMS = frozenset({"annotations", "images"})


class ChatAssembly(Assembly):
    def __init__(self) -> None:
        self._reply: Object = {}
        self._choices: dict[int, Object] = {}

    def add(self, event: Object) -> None:
        self._reply |= without_nulls(event)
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
        return self._reply | {"object": "chat.completion", "choices": list(self._choices.values())}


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
            whole[name] = (piece or held) if name in _SENT_WHOLE else held + piece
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


class ChatCompletions(WireFormat):
    api = "chat"
    path = "/chat/completions"
    assembly = ChatAssembly

    def turns(self, message: Json) -> list[Turn]:
        spoken = (message.get("audio") or {}).get("transcript")
        said = turn(message["role"], message.get("content") or message.get("refusal") or spoken)
        said.answers = str(message.get("tool_call_id") or "")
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
        reason = reply["choices"][0].get("finish_reason")
        return reason if reason in ("length", "content_filter") else None

    def usage(self, counts: Object) -> Usage:
        return Usage(count(counts, "prompt_tokens"), count(counts, "completion_tokens"))
