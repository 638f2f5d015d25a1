"""The pieces of JSON that the wire formats spell alike: content, calls and counts."""

import json
import secrets
from collections.abc import Mapping

from replay.cassette.records import Json, Role
from replay.models.wire_format import Object, Turn

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}
_ATTACHMENTS = {"image": "image", "screenshot": "image", "audio": "audio", "file": "file", "document": "file"}
# How the vendors, and servers that imitate them, say that the model itself ended its reply.
_FINISHED = frozenset({
    "stop", "stop_sequence", "end_turn", "eos", "eos_token", "tool_calls", "tool_call", "tool_use", "function_call",
})  # fmt: skip
_TEXT_FIELDS = ("text", "refusal", "stdout", "stderr")


def turn(role: str, content: Json, answers: Json = None) -> Turn:
    """`content` is text, null, or a list of parts."""
    texts: list[list[str]] = [[]]
    attachments = []
    for part in content if isinstance(content, list) else [content]:
        text = part if isinstance(part, str) else ""
        if isinstance(part, dict):
            text = "\n".join(filter(None, map(part.get, _TEXT_FIELDS)))
            kind = str(part.get("type"))
            attachments += [name for word, name in _ATTACHMENTS.items() if word in kind]
        # A model's parts run on: a citation splits a sentence.
        if not (text and role == "assistant"):
            texts.append([])
        texts[-1].append(text)
    whole = "\n".join(filter(None, map("".join, texts)))
    return Turn(_ROLES.get(role, "user"), whole, attachments, answers=str(answers or ""))


def tool_call(identity: Json, name: Json, arguments: Json) -> Object:
    if isinstance(arguments, str):
        arguments = parsed_arguments(arguments)
    return {"id": str(identity or ""), "name": str(name or ""), "input": arguments}


def parsed_arguments(text: str) -> Json:
    """Those that are not JSON, such as those that were cut off, stay text."""
    try:
        return json.loads(text or "{}")
    except ValueError:
        return text


def sendable_arguments(given: Json) -> str:
    """Servers refuse a history in which they are not a JSON object."""
    if isinstance(given, dict):
        return json.dumps(given)
    return given if given and isinstance(given, str) and isinstance(parsed_arguments(given), dict) else "{}"


def unless_finished(reason: Json) -> str | None:
    """A reason that we do not know is an early stop: vendors keep adding ways to abort a reply."""
    return str(reason) if reason and str(reason).lower() not in _FINISHED else None


def new_call_id() -> str:
    return f"call_{secrets.token_hex(12)}"


def count(counts: Mapping[str, Json], name: str) -> int | None:
    value = counts.get(name)
    return value if type(value) is int and 0 <= value < 2**48 else None


def without_nulls(fields: Object | None) -> Object:
    return {name: value for name, value in (fields or {}).items() if value is not None}
