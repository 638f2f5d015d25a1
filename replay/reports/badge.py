"""The report as an SVG badge. It holds counts only, and no recorded text."""

from replay.reports import wording
from replay.reports.model import Report

_LABEL = "agent evals"
_COLOURS = {"pass": "#1a7f37", "fail": "#cf222e", "unknown": "#9a6700", "error": "#8250df"}
_CHARACTER_WIDTH = 6.4
_PADDING = 7


def render(report: Report) -> str:
    absent = sum(cell.not_run for cell in report.cases)
    parts = [
        f"gate {report.gate.status}" if report.gate else "",
        f"{report.stats.passed} passed",
        wording.undecided(report.stats),
        f"{absent} {wording.NOT_RUN}" if absent else "",
    ]
    message = ", ".join(filter(None, parts))
    left, right = (round(len(text) * _CHARACTER_WIDTH) + 2 * _PADDING for text in (_LABEL, message))
    return f"""\
<svg xmlns="http://www.w3.org/2000/svg" width="{left + right}" height="20" role="img">
  <title>{_LABEL}: {message}</title>
  <clipPath id="round"><rect width="{left + right}" height="20" rx="3"/></clipPath>
  <g clip-path="url(#round)">
    <rect width="{left}" height="20" fill="#555"/>
    <rect x="{left}" width="{right}" height="20" fill="{_COLOURS[report.verdict]}"/>
  </g>
  <g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11" text-anchor="middle">
    <text x="{left / 2}" y="14">{_LABEL}</text>
    <text x="{left + right / 2}" y="14">{message}</text>
  </g>
</svg>
"""
