"""Reading a reply, streamed or not, whole or not."""

import json
from contextlib import suppress
from dataclasses import dataclass, field

from replay.cassette.records import Json
from replay.models.bodies import event_data, is_event_stream, json_bytes
from replay.models.wire_format import MALFORMED, Object, Turn, Usage, WireFormat

# These spell the text out token by token, where no search would find a secret.
_TOKEN_LISTS = frozenset({"logprobs", "prompt_logprobs", "token_ids", "prompt_token_ids"})
_LONGEST_ERROR = 2000


@dataclass
class Reply:
    body: bytes = b""  # in its unstreamed form
    turns: list[Turn] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    events: int = 0
    error: str | None = None  # as the server put it
    flaw: str | None = None  # why some of it may be missing; completes "the reply …"


def read_reply(wire: WireFormat, data: bytes) -> Reply:
    reply = Reply()
    try:
        if is_event_stream(data):
            body = _assemble(wire, data, reply)
        else:
            reply.body = data
            body = json.loads(data)
        reply.body = json_bytes(_without_token_lists(body))
        reply.error = reply.error or _error_in(body)
        with suppress(*MALFORMED):
            reply.usage = wire.usage(body["usage"])
        reply.turns = wire.reply_turns(body)
    except MALFORMED:
        reply.flaw = reply.flaw or "could not be read"
    if reply.error:
        reply.flaw = "ended in an error"
    return reply


def _assemble(wire: WireFormat, data: bytes, reply: Reply) -> Object:
    assembly, done = wire.assembly(), False
    for text in event_data(data):
        if text == b"[DONE]":
            done = True
            continue
        reply.events += 1
        try:
            event = json.loads(text)
            reply.error = reply.error or _error_in(event)
            assembly.add(event)
        except MALFORMED:
            reply.flaw = "has an event that could not be read"
    if not (assembly.finished or (done and wire.api == "chat")):
        reply.flaw = "was cut off"
    return assembly.body()


def _error_in(body: Object) -> str | None:
    error = body.get("error") or (body if body.get("type") == "error" else None)
    if not error:
        return None
    text = str(error.get("message") or error if isinstance(error, dict) else error)
    # Cutting it short could leave the start of a secret, which would no longer be recognised.
    return text if len(text) <= _LONGEST_ERROR else "see the reply's body"


def _without_token_lists(value: Json) -> Json:
    if isinstance(value, dict):
        return {
            name: None if name in _TOKEN_LISTS else _without_token_lists(item) for name, item in value.items()
        }
    return [_without_token_lists(item) for item in value] if isinstance(value, list) else value
