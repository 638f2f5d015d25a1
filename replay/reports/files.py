"""Writing a report to a file, in the format that its extension names."""

import importlib
import os
from collections.abc import Callable
from pathlib import Path

from replay.errors import InputError
from replay.reports.model import Report

# Each names a module of this package with a function `render(report) -> str`, imported when used.
FORMATS = {
    ".json": "json_report",
    ".txt": "terminal",
}


def renderer_for(path: Path) -> Callable[[Report], str]:
    module = FORMATS.get(path.suffix.lower())
    if module is None:
        raise InputError(f"{path}: a report's name must end in one of: {', '.join(FORMATS)}")
    render: Callable[[Report], str] = importlib.import_module(f"{__package__}.{module}").render
    return render


def write_report(report: Report, path: str | os.PathLike[str]) -> None:
    path = Path(path)
    text = renderer_for(path)(report)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
