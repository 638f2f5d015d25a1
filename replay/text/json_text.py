"""JSON that came as text, as many tools and requests give it."""

from contextlib import suppress

import msgspec

from replay.cassette.records import Json


def parsed(value: Json) -> Json:
    """What `value` says if it is text in JSON. Anything else stays as it is."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return msgspec.json.decode(value)
    return value


def is_marked_as_error(output: Json) -> bool:
    output = parsed(output)
    return isinstance(output, dict) and bool(output.get("isError"))
