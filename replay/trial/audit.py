"""What the cassettes of an audit say about it, in their provenance and in a note."""

import msgspec

from replay.cassette.records import Json, Started

AUDIT = "audit"
LEAP_SECONDS = 30  # by which an audit moves the page's clock on, after its call


class AuditPart(msgspec.Struct, omit_defaults=True):
    tool: str | None = None  # the one that is called; None in the cassette that lists the tools
    selected: list[str] = []  # empty if all were
    include_values: bool = False
    unasked: bool = False  # the tool may write and had no contract, so its requests were held back


class PlannedCall(msgspec.Struct, omit_defaults=True):
    tool: str
    file: str = ""  # its cassette, in the same folder
    problem: str = ""  # why there is no input to call it with
    turned_down: bool = False  # the tool would not work with the input that was made up
    leaves: bool = False  # for a page that safe mode did not load


class LaterTool(msgspec.Struct, omit_defaults=True):
    """One that the start page does not offer."""

    name: str
    after: list[str]  # the calls that revealed it
    read_only: bool = False
    reached: bool = False  # whether the audit could take that way again


class AuditNote(msgspec.Struct, omit_defaults=True):
    plan: list[PlannedCall] | None = None
    later: list[LaterTool] = []
    timed_out_after: float | None = None  # seconds


def audit_part(started: Started) -> AuditPart | None:
    return msgspec.convert(started.provenance.get(AUDIT), AuditPart | None)


def audit_note(state: dict[str, Json]) -> AuditNote:
    return msgspec.convert(state.get(AUDIT, {}), AuditNote)
