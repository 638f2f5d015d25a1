"""`--metadata-only`: names and timing stay, payloads go."""

import re
from collections.abc import Iterator

from replay.cassette.placeholders import OMITTED
from replay.cassette.records import Action, Blob, DomChanged, Gap, Message, Record, Started
from replay.cassette.redaction.fields import text_fields
from replay.json_text import is_marked_as_error

_PAYLOADS = frozenset({"input", "output", "error", "text", "value", "arguments"})
_URLS = frozenset({"url", "target", "script"})
_QUERY = re.compile(r"(?<=.[?#]).+|(?<=^data:).+", re.DOTALL)


def without_payloads(record: Record) -> Iterator[Record]:
    if isinstance(record, Blob | DomChanged):
        return
    for name in text_fields(type(record)):
        value = getattr(record, name)
        if name == "output" and is_marked_as_error(value):
            setattr(record, name, {"isError": True, "error": OMITTED})
        elif name in _PAYLOADS and value not in (None, ""):
            setattr(record, name, OMITTED)
        elif isinstance(record, Action) and name in ("script", "name", "files") and value:
            setattr(record, name, [OMITTED] if name == "files" else OMITTED)
        elif name in _URLS and value and ":" in value:
            setattr(record, name, _QUERY.sub(OMITTED, value))
        elif name == "headers":
            setattr(record, name, [(header, OMITTED) for header, _ in value])
    if isinstance(record, Message):
        record.tool_calls = [{**call, "input": OMITTED} for call in record.tool_calls]
    if isinstance(record, Started):
        record.command, record.metadata_only = record.command[:1], True
    yield record
    if isinstance(record, Started):
        yield Gap(subjects=["bodies", "dom"], reason="only metadata was recorded")
