"""One value changed wherever it went from some moment on: steps, requests, answers, the page and what was said."""

import json
import re
from collections.abc import Callable

from msgspec.structs import replace

from replay.cassette import records as r
from replay.cassette.records import Json, Record
from replay.mutation.edits import page
from replay.mutation.edits.edit import Edit
from replay.mutation.edits.swap import Swap
from replay.text.json_text import parsed

_DATA: dict[type, tuple[str, ...]] = {
    r.Action: ("text", "files", "script", "arguments"),
    r.ActionRevised: ("text", "files", "script", "arguments"),
    r.CallStarted: ("input",),
    r.CallEnded: ("output", "error"),
    r.Navigated: ("url",),
    r.StateNoted: ("value",),
    r.RequestSent: ("url",),
    r.EffectSeen: ("target", "value"),
    r.ConsoleMessage: ("text",),
    r.ConsoleDetailed: ("objects",),
}
_WITH_DATA = ("Document", "Fetch", "XHR", "Ping", "EventSource", "WebSocket")  # not the site's own files
_FROM_THE_USER = re.compile(rb'"role": ?"(?:user|system|developer)"')
_A_RESULT = re.compile(rb"tool_result|functionResponse")


def swap_from(edit: Edit, swap: Swap, since: float, *, on_every_page: bool = False) -> None:
    """What the user asked for stays."""
    with_data = {each.number for each in edit.of_kind(r.RequestSent) if each.type in _WITH_DATA}
    said_before = {
        number for each in edit.of_kind(r.ModelRequested) if each.at < since for number in each.messages
    }
    blobs: dict[int, int] = {}

    def blob(number: int) -> int:
        if number not in blobs:
            data = edit.read(number) or b""
            blobs[number] = number if (new := in_bytes(swap, data)) == data else edit.blob(new)
        return blobs[number]

    def said(number: int) -> int:
        data = edit.read(number) or b""
        stays = number in said_before or (_FROM_THE_USER.search(data) and not _A_RESULT.search(data))
        return number if stays else blob(number)

    def changed(record: Record) -> Record:
        if record.at < since:
            return record
        changes = {name: in_json(swap.in_data, getattr(record, name)) for name in _DATA.get(type(record), ())}
        match record:
            case r.Action(kind="navigate"):
                changes["target"] = swap.in_data(record.target)
            case r.ResponseReceived():
                changes["headers"] = [
                    (name, swap.in_data(value) if name.lower() == "location" else value)
                    for name, value in record.headers
                ]
            case r.RequestDetailed() | r.RequestEnded() | r.SocketMessage() if record.request in with_data:
                changes["body"] = record.body and blob(record.body)
            case r.ModelReplied():
                changes["body"] = record.body and blob(record.body)
            case r.ModelRequested():
                changes["messages"] = list(map(said, record.messages))
            case r.Message(role="assistant" | "tool"):
                changes["text"] = in_text(swap, record.text)
                changes["tool_calls"] = in_json(swap.in_data, record.tool_calls)
            case r.Answer():
                changes["text"] = in_text(swap, record.text)
        return replace(record, **changes) if changes else record

    edit.change(Record, changed)
    page.rewrite(edit, swap, swap.in_prose, -1 if on_every_page else since)


def in_bytes(swap: Swap, data: bytes) -> bytes:
    if not swap.may_be_in(data):
        return data
    return swap.in_data(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def in_text(swap: Swap, text: str) -> str:
    return swap.in_prose(text) if parsed(text) is text else swap.in_data(text)


def in_json(change: Callable[[str], str], value: Json) -> Json:
    """As text, so that a field's name stands beside its value."""
    if isinstance(value, str) or value is None:
        return value and change(value)
    text = json.dumps(value, ensure_ascii=False)
    if (new := change(text)) == text:
        return value
    return value if (read := parsed(new)) is new else read
