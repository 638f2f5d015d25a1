"""Records with made-up secrets in them, and what redaction leaves of those."""

import msgspec

from replay.cassette.records import DomChanged, Message
from replay.cassette.redaction.redactor import Redactor

S = "Zq8xK2mN7pL4"


def said(text):
    return Message(number=1, role="user", text=text)


def redacted(*records, **options):
    return Redactor(**options).redact(list(records), last=True)


def field_value(number, value, **attributes):
    changes = msgspec.Raw(msgspec.msgpack.encode([[3, 5, attributes, {"value": value}]]))
    return DomChanged(number=number, tab="t", frame="t", changes=changes)
