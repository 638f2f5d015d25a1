"""The viewer and the index of a folder, each joined into one page."""

import base64
import functools
import hashlib
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import msgspec

from replay.cassette.records import Json
from replay.diff import diff
from replay.errors import InputError
from replay.reports.templating import template
from replay.reports.trial_report import TrialReport
from replay.terminal_text import one_line
from replay.trial.dom.pseudo_classes import PSEUDO_CLASSES
from replay.trial.dom.tree import collector_paused
from replay.trial.trial import Trial
from replay.viewer.run import parts_of
from replay.words import plural

# Each script uses only those before it.
_SCRIPTS = (
    "elements", "run", "tree", "tab", "assets", "rebuild", "selector", "page_view", "details", "list",
    "timeline", "run_view", "comparison", "main",
)  # fmt: skip


class Listed(NamedTuple):
    """A line of the index."""

    name: str
    link: str | None
    report: TrialReport | None = None
    about: str = ""


def render(trial: Trial, graded: TrialReport | None = None, against: Trial | None = None) -> str:
    with collector_paused():
        parts = [(name, _embedded(value)) for name, value in _parts(trial, graded, against)]
    script = _script()
    return template("replay.viewer", "viewer.html").render(
        title=one_line(trial.cassette.path.name),
        parts=parts,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def listed(path: Path, name: str, link: str, report: TrialReport | None) -> Listed:
    """Reads no more than the cassette's main stream, and keeps none of it."""
    try:
        trial = Trial.open(path)
    except InputError as error:
        return Listed(name, None, report, str(error))
    tags = [f"{key}={value}" for key, value in trial.tags.items()]
    about = [
        trial.case,
        *tags,
        plural(len(trial.agent_calls), "call"),
        f"{trial.duration:.1f} s",
        trial.ending,
    ]
    return Listed(name, link, report, " · ".join(filter(None, about)))


def render_index(title: str, lines: Sequence[Listed]) -> str:
    ordered = sorted(lines, key=lambda line: bool(line.report and line.report.verdict == "pass"))
    return template("replay.viewer", "index.html").render(title=title, lines=ordered)


def _parts(trial: Trial, graded: TrialReport | None, against: Trial | None) -> Iterator[tuple[str, Json]]:
    yield "pseudo-classes", list(PSEUDO_CLASSES)
    yield from ((f"a-{name}", value) for name, value in parts_of(trial, graded))
    if against:
        yield from ((f"b-{name}", value) for name, value in parts_of(against, None))
        yield "diff", diff(trial, against)


def _embedded(value: Json) -> str:
    """Without a `<`, nothing in it can end its element."""
    return msgspec.json.encode(value).decode().replace("<", "\\u003c")


@functools.cache
def _script() -> str:
    folder = files(__package__) / "scripts"
    return '"use strict";\n' + "".join((folder / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
