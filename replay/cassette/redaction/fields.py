"""Which fields of a record can hold recorded text, and what kind of text."""

from functools import cache
from typing import Literal, get_origin

import msgspec

from replay.cassette.records import Record

# Ids and vocabulary of our own or of Chrome's: changing them would only break the cassette.
_STRUCTURAL = frozenset(
    {
        "identity",
        "time",
        "recorder",
        "tab",
        "frame",
        "parent",
        "opener",
        "type",
        "operation",
        "subjects",
        "stack",
        "covers",
        "reached",
        "viewport",
        "path",
        "distance",
        "modifiers",
    }
)


@cache
def text_fields(kind: type[Record]) -> tuple[str, ...]:
    return tuple(
        field.name
        for field in msgspec.structs.fields(kind)
        if field.name not in _STRUCTURAL
        and get_origin(field.type) is not Literal
        and field.type
        not in (int, float, bool, bytes, msgspec.Raw, int | None, float | None, list[int], dict[str, int])
    )
