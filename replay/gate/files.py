"""Writing the gate's result."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from replay.output_files import write_text
from replay.reports.files import format_of

if TYPE_CHECKING:
    from replay.gate.model import GateResult

GATE_FORMATS = {
    ".json": "replay.reports.json_report",
    ".md": "replay.gate.markdown",
    ".txt": "replay.gate.terminal",
}


def write_result(result: "GateResult", paths: Iterable[Path]) -> None:
    """To each path in the format of its extension, and to the job summary in GitHub Actions."""
    for path in paths:
        write_text(path, format_of(path, GATE_FORMATS).render(result))
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        from replay.gate import markdown

        write_text(Path(summary), "\n" + markdown.render(result), append=True)
