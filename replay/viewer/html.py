"""The viewer, joined into one page."""

import base64
import functools
import hashlib
from collections.abc import Iterator
from importlib.resources import files

import msgspec

from replay.cassette.records import Json
from replay.diff import diff
from replay.reports.templating import template
from replay.reports.trial_report import TrialReport
from replay.text.terminal import one_line
from replay.trial.dom.pseudo_classes import PSEUDO_CLASSES
from replay.trial.dom.tree import collector_paused
from replay.trial.trial import Trial
from replay.viewer.run import parts_of

# Each script uses only those before it.
_SCRIPTS = (
    "elements", "run", "tree", "tab", "assets", "rebuild", "picture", "selector", "last_change", "selector_box",
    "page_view", "details", "list", "timeline", "strip", "turn", "run_view", "comparison", "main",
)  # fmt: skip


def render(
    trial: Trial,
    graded: TrialReport | None = None,
    against: Trial | None = None,
    back: str | None = None,
    against_graded: TrialReport | None = None,
) -> str:
    """`back` is the link to the index or report that leads here."""
    with collector_paused():
        parts = [(name, _embedded(value)) for name, value in _parts(trial, graded, against, against_graded)]
    parts.append(("back", _embedded(back)))
    script = _script()
    return template("replay.viewer", "viewer.html").render(
        title=one_line(trial.cassette.path.name),
        parts=parts,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _parts(
    trial: Trial, graded: TrialReport | None, against: Trial | None, against_graded: TrialReport | None
) -> Iterator[tuple[str, Json]]:
    yield "pseudo-classes", list(PSEUDO_CLASSES)
    yield from ((f"a-{name}", value) for name, value in parts_of(trial, graded))
    if against:
        yield from ((f"b-{name}", value) for name, value in parts_of(against, against_graded))
        yield "diff", diff(trial, against)


def _embedded(value: Json) -> str:
    """Without a `<`, nothing in it can end its element."""
    return msgspec.json.encode(value).decode().replace("<", "\\u003c")


@functools.cache
def _script() -> str:
    folder = files(__package__) / "scripts"
    return '"use strict";\n' + "".join((folder / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
