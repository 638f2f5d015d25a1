"""The report as JSON."""

import msgspec

from replay.reports.model import Report


def render(report: Report) -> bytes:
    return as_json(report)


def as_json(value: object) -> bytes:
    """Bytes, since a large report would take several times the memory as text."""
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"
