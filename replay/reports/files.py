"""Writing a report to a file, in the format that its extension names."""

import importlib
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType

from replay.errors import InputError
from replay.files.locations import PathName
from replay.files.writing import write_text
from replay.reports.model import Report

# Each module is imported when it is used. It has `render(report)`, which gives text or UTF-8; or, if it
# makes more than one file or writes in pieces, `write(report, path)`.
FORMATS = {
    ".json": "replay.reports.json_report",
    ".html": "replay.viewer.linked_report",
    ".md": "replay.reports.markdown",
    ".xml": "replay.reports.junit",
    ".sarif": "replay.reports.sarif",
    ".svg": "replay.reports.badge",
    ".txt": "replay.reports.terminal",
}


def format_of(path: Path, formats: Mapping[str, str] = FORMATS) -> ModuleType:
    if not (module := formats.get(path.suffix.lower())):
        raise InputError(f"{path}: a report's name must end in one of: {', '.join(formats)}")
    return importlib.import_module(module)


def write_report(report: Report, path: PathName) -> None:
    """Write the report in the format of the path's extension. HTML gets viewers in a folder beside it."""
    module = format_of(path := Path(path))
    if hasattr(module, "write"):
        module.write(report, path)
    else:
        write_text(path, module.render(report))
