"""Converters: each turns the main stream of an older format into that of the next."""

from collections.abc import Callable
from itertools import islice

from replay.cassette.blocks import FORMAT
from replay.cassette.records import (
    SUBJECTS,
    CallStarted,
    ClientConnected,
    Ended,
    Gap,
    ModelRequested,
    PhaseChanged,
    Record,
    Started,
)


def _from_1(records: list[Record]) -> list[Record]:
    clients = set()
    for record in records:
        if isinstance(record, ClientConnected):
            clients.add(record.user_agent)
        elif isinstance(record, Ended):
            record.before_the_agent = record.detail.endswith(", before the agent had started")
        elif isinstance(record, Gap):
            if record.reason == "the tools ran without a browser":
                record.cause = "no_browser"
            elif record.reason.startswith("the file is damaged"):  # as `scrub` wrote it down
                record.cause = "damage"
    if records and isinstance(started := records[0], Started):
        # Our own agents only navigate and call tools, so they made no move that went unrecorded.
        started.covers = [each for each in SUBJECTS if each != "moves" or clients == {"cdprecorder"}]
    for phase in _phases_of_1(records):
        later = (
            position
            for position, record in enumerate(records)
            if isinstance(record, Ended)
            or (record.at >= phase.at and not isinstance(record, Started | PhaseChanged))
        )
        records.insert(next(later, len(records)), phase)
    return records


def _phases_of_1(records: list[Record]) -> list[PhaseChanged]:
    """Format 1 kept them in `Ended`, and only if the suite had hooks."""
    match records:
        case [*_, Ended(agent_until=float(until)) as ended]:
            began, ended.agent_from, ended.agent_until = ended.agent_from or 0.0, None, None
            agent = [PhaseChanged(at=began, phase="agent")] if began < until else []
            return [PhaseChanged(phase="setup"), *agent, PhaseChanged(at=until, phase="cleanup")]
        case [Started(provenance={"task_hash": _}), *_, last] if not isinstance(last, Ended):
            # A run that was cut off may have had hooks. Only a call or a model shows that its agent began.
            signs = (
                PhaseChanged(at=record.at, phase="agent")
                for record in records
                if isinstance(record, ModelRequested)
                or (isinstance(record, CallStarted) and not record.setup)
            )
            return [PhaseChanged(phase="setup"), *islice(signs, 1)]
    return []


CONVERTERS: dict[int, Callable[[list[Record]], list[Record]]] = {1: _from_1}


def converted(records: list[Record], version: int) -> list[Record]:
    for older in range(version, FORMAT):
        records = CONVERTERS[older](records)
    return records
