"""Reading a reply, streamed or not, whole or not."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from replay.cassette.records import Json
from replay.models.bodies import array_events, is_event_stream, json_bytes, server_sent_events
from replay.models.wire_format import ARGUMENTS, MALFORMED, Object, Reader, Turn, Usage

# These spell the text out token by token, where no search would find a secret.
_TOKEN_LISTS = frozenset({"logprobs", "prompt_logprobs", "token_ids", "prompt_token_ids", "logprobsResult"})
_LONGEST_ERROR = 2000


@dataclass
class Reply:
    body: bytes = b""  # in its unstreamed form
    turns: list[Turn] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    events: int = 0
    error: str | None = None  # as the server put it
    flaw: str | None = None  # why some of it may be missing; completes "the reply …"
    stopped_early: str | None = None  # all of it arrived, but the model had not finished; a whole clause


def read_reply(wire: Reader, data: bytes) -> Reply:
    reply = Reply()
    try:
        if is_event_stream(data):
            body = _assemble(wire, server_sent_events(data), reply)
        elif wire.streams_as_array and data.lstrip().startswith(b"["):
            body = _assemble(wire, array_events(data), reply)
        else:
            reply.body = data
            body = json.loads(data)
        reply.body = json_bytes(_without_token_lists(body))
        reply.error = reply.error or _error_in(body)
        with suppress(*MALFORMED):
            reply.usage = wire.usage(body[wire.usage_field])
        reply.turns = wire.reply_turns(body)
        if reason := wire.stopped_early(body):
            reply.stopped_early = f"the provider stopped the reply early ({_if_short(reason)})"
    except MALFORMED:
        reply.flaw = reply.flaw or "could not be read"
    if reply.error:
        reply.flaw = "ended in an error"
    return reply


def _assemble(wire: Reader, events: Iterable[tuple[bytes, bytes]], reply: Reply) -> Object:
    assembly, done = wire.assembly(), False
    for name, text in events:
        done |= text == b"[DONE]"
        if text == b"[DONE]" or name == b"ping":
            continue
        reply.events += 1
        try:
            event = json.loads(text)
            reply.error = reply.error or _error_in(event)
            assembly.add(event)
        except MALFORMED:
            reply.flaw = "has an event that could not be read"
        if name == b"error":
            reply.error = reply.error or _if_short(text.decode(errors="replace"))
    if not (assembly.finished or (done and wire.ends_with_done)):
        reply.flaw = "was cut off"
    return assembly.body()


def _error_in(body: Object) -> str | None:
    error = body.get("error") or (body if body.get("type") == "error" else None)
    if not error:
        return None
    return _if_short(str(error.get("message") or error if isinstance(error, dict) else error))


def _if_short(text: str) -> str:
    """Cutting it short could leave the start of a secret, which would no longer be recognised."""
    return text if len(text) <= _LONGEST_ERROR else "see the reply's body"


def _without_token_lists(value: Json) -> Json:
    if isinstance(value, list):
        return [_without_token_lists(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        # In a call's own arguments, such a name is data.
        name: None if name in _TOKEN_LISTS else item if name in ARGUMENTS else _without_token_lists(item)
        for name, item in value.items()
    }
