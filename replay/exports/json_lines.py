"""JSON Lines: every record, in order of time."""

import json
from collections.abc import Iterator

import msgspec

from replay.cassette.records import Blob, DomChanged, Json, Numbered, Record
from replay.exports.content import as_text
from replay.trial.trial import Trial


def json_lines(trial: Trial) -> Iterator[str]:
    for record in trial.cassette.records():
        yield _line(record)
    yield from map(_line, trial.cassette.losses())


def _line(record: Record) -> str:
    fields: dict[str, Json] = msgspec.structs.asdict(record)
    if isinstance(record, Blob):
        fields |= as_text(fields.pop("data"))
    elif isinstance(record, DomChanged):
        try:
            fields["changes"] = json.loads(msgspec.json.encode(msgspec.msgpack.decode(record.changes)))
        except (ValueError, TypeError, RecursionError):
            fields["changes"] = None
    evidence = {"id": record.id} if isinstance(record, Numbered) else {}
    return json.dumps({"record": type(record).__name__, **evidence, **msgspec.to_builtins(fields)}) + "\n"
