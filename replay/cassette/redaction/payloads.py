"""`--metadata-only`: ids, names and timing stay. Whatever else a field holds goes."""

import re
from collections.abc import Iterator

import msgspec

from replay.cassette.holdings import Holds, holdings
from replay.cassette.placeholders import OMITTED
from replay.cassette.records import CallEnded, Ended, Gap, Json, Message, Record, Started
from replay.text.json_text import is_marked_as_error

_QUERY = re.compile(r"(?<=.[?#]).+|(?<=^data:).+|(?<=^javascript:).+", re.DOTALL)


def without_payloads(record: Record) -> Iterator[Record]:
    held = holdings(type(record))
    if Holds.CONTENT in held.values():
        return
    emptied = {name: _kept(getattr(record, name), holds, name, record) for name, holds in held.items()}
    yield msgspec.structs.replace(record, **emptied | _names_within(record))
    if isinstance(record, Started):
        yield Gap(subjects=["bodies", "dom"], reason="only metadata was recorded")


def _kept(value: Json, holds: Holds, name: str, record: Record) -> Json:
    if holds in (Holds.ID, Holds.NAME) or value in (None, ""):
        return value
    if holds is Holds.URL:
        return _QUERY.sub(OMITTED, value)
    if holds is Holds.HEADERS:
        return [(header, OMITTED) for header, _ in value]
    default = next(field for field in msgspec.structs.fields(record) if field.name == name).default_factory
    return OMITTED if default is msgspec.NODEFAULT else default()


def _names_within(record: Record) -> dict[str, Json]:
    """The parts of a payload that only say what happened."""
    match record:
        case Started():
            return {"command": record.command[:1], "metadata_only": True}
        case CallEnded() if is_marked_as_error(record.output):
            return {"output": {"isError": True, "error": OMITTED}}
        case Message():
            calls = [
                {"id": each.get("id"), "name": each.get("name"), "input": OMITTED}
                for each in record.tool_calls
            ]
            return {"tool_calls": calls}
        case Ended(reason="budget"):
            return {"detail": record.detail}  # the name of the limit
    return {}
