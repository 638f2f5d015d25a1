"""Tool calls, each put together from its records."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from replay.cassette.records import (
    CallEnded,
    CallStarted,
    CallStatus,
    CallTraced,
    Json,
    Record,
    ToolAdded,
    ToolRemoved,
)

NO_SUCH_TOOL = "Tool not found"  # in Chrome's words


@dataclass(slots=True, eq=False)
class Call:
    number: int
    name: str
    input: Json
    started: float
    tab: str = ""
    tool: ToolAdded | None = None  # as offered at that moment; None if there was no such tool
    parent: int | None = None
    setup: bool = False  # made to prepare the trial, or by the tool of such a call
    by_page: bool = False
    entered: float | None = None  # when its tool function began, if that runs under a name of its own
    status: CallStatus = "pending"
    ended: float | None = None
    output: Json = None
    error: str | None = None
    refused: bool = False  # it never reached a tool
    later_outputs: list[Json] = field(default_factory=list)  # from the document that it navigated to

    @property
    def id(self) -> str:
        return f"call:{self.number}"

    @property
    def traced(self) -> bool:
        return self.entered is not None

    @property
    def read_only(self) -> bool:
        """What its tool claimed at that moment."""
        return self.tool is not None and self.tool.read_only


def read_calls(records: Iterable[Record]) -> list[Call]:
    calls: dict[int, Call] = {}
    offered: dict[tuple[str, str], ToolAdded] = {}
    for record in records:
        if isinstance(record, CallStarted):
            tool = offered.get((record.frame, record.name))
            setup = record.setup or (record.parent in calls and calls[record.parent].setup)
            calls[record.number] = Call(
                record.number,
                record.name,
                record.input,
                record.at,
                record.tab,
                tool,
                record.parent,
                setup,
                record.by_page,
            )
        elif isinstance(record, CallEnded) and (call := calls.get(record.call)):
            # The first response is the one that the agent got.
            if call.ended is None:
                call.status, call.ended = record.status, record.at
                call.output, call.error = record.output, record.error
                # Format 1 has only the words.
                call.refused = record.refused or (record.error == NO_SUCH_TOOL and not call.traced)
            elif record.status == "completed":
                call.later_outputs.append(record.output)
        elif isinstance(record, CallTraced) and (call := calls.get(record.call)):
            call.entered = record.at
        elif isinstance(record, ToolAdded):
            offered[record.frame, record.name] = record
        elif isinstance(record, ToolRemoved):
            offered.pop((record.frame, record.name), None)
    return list(calls.values())
