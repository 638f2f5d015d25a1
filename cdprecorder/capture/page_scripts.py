"""The scripts that run in a page, put together from their files."""

import json
from functools import cache
from importlib.resources import files

from cdprecorder.capture.stacks import HOOKS_URL

_DOM_PARTS = ("mirror", "rules", "view", "state", "visibility", "tree", "reports", "triggers")


@cache
def _joined(*names: str) -> str:
    return "\n".join((files(__package__) / "scripts" / name).read_text("utf-8") for name in names)


def hooks_script(*more: str) -> str:
    """For the page's own world."""
    parts = _joined(
        "report.js",
        *more,
        "frame_hooks.js",
        "timer_turns.js",
        "timer_marks.js",
        "tool_hooks.js",
        "effect_hooks.js",
        "style_hooks.js",
        "random_hooks.js",
    )
    return f"(() => {{\n{parts}\n}})();\n//# sourceURL={HOOKS_URL}"


def dom_script(*, canvases: bool = False) -> str:
    """For the recorder's isolated world."""
    parts = _joined(*(f"dom/{part}.js" for part in _DOM_PARTS))
    start = f'"use strict";\nconst KEEPS_CANVASES = {json.dumps(canvases)};'
    return f"(() => {{\n{start}\n{parts}\n}})();\n{_joined('input.js')}"


def logged_objects_script() -> str:
    return _joined("logged_objects.js")


def hook_call(name: str, *arguments: object) -> str:
    """A script that calls one of the functions which the hooks offer to the recorder."""
    return f"console[Symbol.for('cdprecorder')].{name}(...{json.dumps(arguments)})"
