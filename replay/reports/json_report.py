"""The report as JSON."""

import msgspec

from replay.reports.model import Report


def render(report: Report) -> str:
    return as_json(report)


def as_json(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value)).decode() + "\n"
