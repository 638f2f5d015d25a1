"""Writing the gate's result."""

import os
from collections.abc import Iterable
from pathlib import Path

from replay.files.writing import write_text
from replay.reports import gate_markdown
from replay.reports.files import FORMATS, format_of, write_report
from replay.reports.gate_result import GateResult
from replay.reports.model import Report

# These hold the result alone. The other formats are the candidate's report, with the result first.
_ALONE = {
    ".json": "replay.reports.json_report",
    ".md": "replay.reports.gate_markdown",
    ".txt": "replay.reports.gate_terminal",
}
GATE_FORMATS = FORMATS | _ALONE


def write_result(result: GateResult, candidate: Report, paths: Iterable[Path]) -> None:
    """To each path in the format of its extension, and to the job summary in GitHub Actions."""
    for path in paths:
        if path.suffix.lower() in _ALONE:
            write_text(path, format_of(path, _ALONE).render(result))
        else:
            write_report(candidate.gated(result), path)
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        write_text(Path(summary), "\n" + gate_markdown.render(result), append=True)
