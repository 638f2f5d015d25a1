"""A copy of the source, to which a test adds what a contributor would."""

import shutil

from tests.support.paths import ROOT


def extend_source(folder, *, file, at, registry, before, line):
    """Copy the source, put `file` in it `at` that path, and add one `line` to `registry`.

    `python -m` and `python -c` import the copy when they run in `folder`.
    """
    for package in ("cdprecorder", "replay"):
        shutil.copytree(ROOT / package, folder / package, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(file, folder / at)
    start, rest = (folder / registry).read_text("utf-8").split(before, 1)
    (folder / registry).write_text(f"{start}{line}\n{before}{rest}", "utf-8")
