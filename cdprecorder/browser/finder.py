"""Finding Chrome, Chromium or Edge."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from replay.errors import InputError

SETTING = "CDPRECORDER_BROWSER"

_ON_PATH = (
    "google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "chrome",
    "microsoft-edge", "microsoft-edge-stable", "msedge",
)  # fmt: skip


def _usual_places() -> Iterator[Path]:
    yield from map(Path, ("/opt/google/chrome/chrome", "/snap/bin/chromium", "/opt/microsoft/msedge/msedge"))
    for folder in (Path("/Applications"), Path.home() / "Applications"):
        for name in ("Google Chrome", "Chromium", "Microsoft Edge", "Google Chrome Canary"):
            yield folder / f"{name}.app/Contents/MacOS/{name}"
    for variable in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"):
        if root := os.environ.get(variable):
            for product, program in (
                ("Google/Chrome", "chrome"),
                ("Chromium", "chrome"),
                ("Microsoft/Edge", "msedge"),
            ):
                yield Path(root, product, "Application", f"{program}.exe")


def find_browser(named: str | None = None) -> str:
    if named := named or os.environ.get(SETTING) or os.environ.get("CHROME_PATH"):
        if found := shutil.which(named):
            return found
        raise InputError(f"the browser {named} does not exist or cannot be run")
    for candidate in (*_ON_PATH, *_usual_places()):
        if found := shutil.which(str(candidate)):
            return found
    raise InputError(f"no browser found: install Chrome, Chromium or Edge, or set {SETTING} to its path")
