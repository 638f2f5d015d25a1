"""What the cassettes of an audit say about it, in their provenance and in a note."""

import msgspec

from replay.cassette.records import Json, Started

AUDIT = "audit"
LEAP_SECONDS = 30  # by which an audit moves the page's clock on, after its call


class AuditPart(msgspec.Struct, omit_defaults=True):
    tool: str | None = None  # the one that is called; None in the cassette that lists the tools
    selected: list[str] = []  # empty if all were
    include_values: bool = False


class PlannedCall(msgspec.Struct, omit_defaults=True):
    tool: str
    file: str = ""  # its cassette, in the same folder
    problem: str = ""  # why there is no input to call it with


class AuditNote(msgspec.Struct, omit_defaults=True):
    plan: list[PlannedCall] | None = None
    timed_out_after: float | None = None  # seconds


def audit_part(started: Started) -> AuditPart | None:
    return msgspec.convert(started.provenance.get(AUDIT), AuditPart | None)


def audit_note(state: dict[str, Json]) -> AuditNote:
    return msgspec.convert(state.get(AUDIT, {}), AuditNote)
