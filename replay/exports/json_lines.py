"""JSON Lines: every record, in order of time."""

import base64
import json
from collections.abc import Iterator

import msgspec

from replay.cassette.records import Blob, DomChanged, Json, Numbered, Record
from replay.trial.trial import Trial


def json_lines(trial: Trial, *, named: bool = False) -> Iterator[str]:
    """With `named`, each line says which cassette it is from."""
    source = {"cassette": str(trial.cassette.path)} if named else {}
    for record in trial.cassette.records():
        yield _line(record, source)
    yield from (_line(loss, source) for loss in trial.cassette.losses())


def _line(record: Record, source: dict[str, str]) -> str:
    fields: dict[str, Json] = msgspec.structs.asdict(record)
    if isinstance(record, Blob):
        fields |= as_text(fields.pop("data"))
    elif isinstance(record, DomChanged):
        try:
            fields["changes"] = json.loads(msgspec.json.encode(msgspec.msgpack.decode(record.changes)))
        except (ValueError, TypeError, RecursionError):
            fields["changes"] = None
    evidence = {"id": record.id} if isinstance(record, Numbered) else {}
    return (
        json.dumps({"record": type(record).__name__, **source, **evidence, **msgspec.to_builtins(fields)})
        + "\n"
    )


def as_text(data: bytes) -> dict[str, str]:
    """`text`, with `encoding` if it had to be base64."""
    try:
        return {"text": data.decode()}
    except UnicodeDecodeError:
        return {"text": base64.b64encode(data).decode(), "encoding": "base64"}
