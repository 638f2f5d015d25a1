"""Laws over every field of every record, whichever are added later."""

from typing import Annotated, Any, Literal, get_args, get_origin

import msgspec
import pytest

from replay.cassette.holdings import Holds, Text, holdings
from replay.cassette.records import AnyRecord, Blob, DomChanged, Record
from replay.cassette.redaction.redactor import Redactor

CANARY = "canary in a coal mine"  # nothing but `--secret` would take it for a secret
FIELDS = [(kind, name, holds) for kind in get_args(AnyRecord) for name, holds in holdings(kind).items()]


def filled(annotation, text):
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return arguments[0]
    if origin is list:
        return [filled(arguments[0], text)]
    if origin is tuple:
        return tuple(filled(each, text) for each in arguments)
    if origin is dict:
        return {filled(arguments[0], text): filled(arguments[1], text)}
    if origin:
        return filled(arguments[0], text)
    page = [[0, 1, 0, 2, [["p", 1, {"title": text}, {"value": text}], text]]]
    made = {
        str: text,
        Any: {"key": [text]},
        bytes: text.encode(),
        msgspec.Raw: msgspec.Raw(msgspec.msgpack.encode(page)),
    }
    return made.get(annotation, 1)


def record_with(kind, name, text):
    fields = {each.name: filled(each.type, "") for each in msgspec.structs.fields(kind) if each.required}
    [annotation] = [each.type for each in msgspec.structs.fields(kind) if each.name == name]
    return kind(**fields | {name: filled(annotation, text)})


def stored(record, **options):
    redactor = Redactor(**options)
    return msgspec.msgpack.encode(redactor.redact([record], last=True) + redactor.take_seeds())


@pytest.mark.parametrize(
    ("kind", "name"), [(kind, name) for kind, name, holds in FIELDS if holds is not Holds.ID]
)
def test_a_declared_secret_survives_in_no_field(kind, name):
    assert CANARY.encode() in stored(record_with(kind, name, CANARY))
    assert CANARY.encode() not in stored(record_with(kind, name, CANARY), secrets=[CANARY])


@pytest.mark.parametrize(
    ("kind", "name", "holds"), [each for each in FIELDS if each[2] not in (Holds.ID, Holds.NAME)]
)
def test_only_ids_and_names_survive_in_metadata(kind, name, holds):
    record = record_with(kind, name, f"/page?{CANARY}" if holds is Holds.URL else CANARY)
    if holds is Holds.HEADERS:
        record.headers = [("X-Note", CANARY)]
    if name == "command":
        record.command.insert(0, "python")
    assert CANARY.encode() not in stored(record, metadata_only=True)


def test_bodies_and_pages_are_no_metadata():
    assert {kind for kind, _, holds in FIELDS if holds is Holds.CONTENT} == {Blob, DomChanged}


class Inner(msgspec.Struct):
    note: Text


@pytest.mark.parametrize(
    "annotation", [str, bytes, Any, str | None, list[str], dict[str, int], Annotated[str, "other"], Inner]
)
def test_a_field_that_does_not_say_what_it_holds_is_refused(annotation):
    kind = msgspec.defstruct("Later", [("note", annotation)], bases=(Record,), kw_only=True)
    with pytest.raises(TypeError, match=r"Later\.note must say what it holds"):
        holdings(kind)
