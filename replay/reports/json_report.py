"""The report as JSON."""

import msgspec

from replay.reports.model import Report


def render(report: Report) -> str:
    return msgspec.json.format(msgspec.json.encode(report)).decode() + "\n"
