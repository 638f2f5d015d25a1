"""Taking a request apart without decoding its history, most of which has been seen before."""

import json

import msgspec

from replay.models.bodies import json_bytes
from replay.models.wire_format import Reader, Request

_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_ITEMS = msgspec.json.Decoder(list[msgspec.Raw])


def split_request(wire: Reader, body: bytes) -> Request:
    """Raises one of `MALFORMED`."""
    return wire.complete(_split(wire, body))


def _split(wire: Reader, body: bytes) -> Request:
    try:
        fields = _FIELDS.decode(body)
        history = _ITEMS.decode(fields.pop(wire.history_field, b"[]"))
        settings = {name: json.loads(bytes(value)) for name, value in fields.items()}
        return Request(settings, [memoryview(message) for message in history])
    except msgspec.DecodeError:
        # The quick way takes neither half an emoji, nor text in place of the list.
        settings = json.loads(body)
        messages = settings.pop(wire.history_field, None) or []
        messages = messages if isinstance(messages, list) else [messages]
        return Request(settings, [json_bytes(message) for message in messages])
