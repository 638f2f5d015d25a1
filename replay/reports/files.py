"""Writing a report to a file, in the format that its extension names."""

import importlib
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from replay.errors import InputError
from replay.reports.model import Report

# Each names a module with a function `render(report)` that gives text or UTF-8, imported when used.
FORMATS = {
    ".json": "replay.reports.json_report",
    ".html": "replay.reports.html",
    ".md": "replay.reports.markdown",
    ".xml": "replay.reports.junit",
    ".sarif": "replay.reports.sarif",
    ".svg": "replay.reports.badge",
    ".txt": "replay.reports.terminal",
}
GATE_FORMATS = {
    ".json": "replay.reports.json_report",
    ".md": "replay.gate.markdown",
    ".txt": "replay.gate.terminal",
}


def renderer_for(path: Path, formats: Mapping[str, str] = FORMATS) -> Callable[[Any], str | bytes]:
    module = formats.get(path.suffix.lower())
    if module is None:
        raise InputError(f"{path}: a report's name must end in one of: {', '.join(formats)}")
    render: Callable[[Any], str | bytes] = importlib.import_module(module).render
    return render


def write_report(report: Report, path: str | os.PathLike[str]) -> None:
    """Write the report in the format of the path's extension. HTML gets viewers in a folder beside it."""
    path = Path(path)
    if path.suffix.lower() == ".html":
        from replay.reports.html import render
        from replay.viewer.beside import write_for_report

        write_text(path, render(report, write_for_report(path, report)))
    else:
        write_text(path, renderer_for(path)(report))


def write_text(path: Path, text: str | bytes, mode: str = "w") -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(f"{mode}b") as file:
            file.write(text.encode() if isinstance(text, str) else text)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
