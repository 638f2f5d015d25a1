"""Writing the gate's result."""

import os
from collections.abc import Iterable
from pathlib import Path

from replay.gate import markdown
from replay.gate.model import GateResult
from replay.reports.files import GATE_FORMATS, renderer_for, write_text


def write_result(result: GateResult, paths: Iterable[Path]) -> None:
    """To each path in the format of its extension, and to the job summary in GitHub Actions."""
    for path in paths:
        write_text(path, renderer_for(path, GATE_FORMATS)(result))
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        write_text(Path(summary), "\n" + markdown.render(result), mode="a")
