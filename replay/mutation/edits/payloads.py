"""Changing what one write carries."""

import json
import re
from urllib.parse import parse_qsl, urlencode

from msgspec.structs import replace

from replay.cassette.records import EffectSeen, Json, RequestDetailed
from replay.mutation.edits.adding import body_of
from replay.mutation.edits.edit import Edit
from replay.trial.effects import Effect
from replay.trial.values import opened


def document_of(effect: Effect) -> Json:
    """The JSON that a request sends or that is stored. None for anything else."""
    is_sent = effect.request and effect.request.body and effect.contents and effect.contents.fields is None
    data = opened(effect.data) if is_sent or effect.kind == "storage" else None
    return data if isinstance(data, dict | list) else None


def put_document(edit: Edit, effect: Effect, document: Json) -> None:
    text = json.dumps(document, separators=(",", ":"))
    if effect.request:
        put_body(edit, effect, text.encode())
        return

    def changed(seen: EffectSeen) -> EffectSeen:
        return replace(seen, value=text if isinstance(seen.value, str) else document)

    edit.change(EffectSeen, lambda each: changed(each) if each.id == effect.id else each)


def put_body(edit: Edit, effect: Effect, data: bytes) -> None:
    assert effect.request
    number, body = effect.request.sent.number, edit.blob(data)
    edit.change(
        RequestDetailed,
        lambda each: replace(each, body=body) if each.request == number and each.body else each,
    )


def form_with(effect: Effect, name: str, value: str, *, present: bool) -> bytes | None:
    """A form's body with this field put in or taken out. None if it is no form, or is so already."""
    if not (effect.contents and effect.contents.fields is not None and (body := body_of(effect))):
        return None
    if boundary := re.match(rb"--[^\r\n]+\r\n", body):
        part = boundary[0] + f'Content-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n'.encode()
        return None if (part in body) == present else part + body if present else body.replace(part, b"", 1)
    fields = parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
    if ((name, value) in fields) == present:
        return None
    others = [each for each in fields if each != (name, value)]
    return urlencode(others + [(name, value)] * present).encode()
