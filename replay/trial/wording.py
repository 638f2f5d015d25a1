"""A step in a few words, the same wherever it is shown."""

import json

from replay.cassette.records import Action, Json

_CLICKS = {2: "double-click", 3: "triple-click"}


def compact(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)


def verb_of(action: Action) -> str:
    if action.kind != "click":
        return action.kind
    verb = "tap" if action.button == "touch" else _CLICKS.get(action.count, "click")
    verb = verb if action.button in ("left", "touch") else f"{action.button}-{verb}"
    return "+".join([*action.modifiers, verb])


def detail_of(action: Action) -> str:
    """What it gave the page, beside the element that it reached."""
    match action:
        case Action(kind="scroll", distance=(right, down)):
            return f"by ({right:g}, {down:g})"
        case Action(kind="drag", path=[*_, (x, y)]):
            return f"to {action.text or 'the point'} at ({x:g}, {y:g})"
        case Action(kind="viewport", viewport=(width, height)):
            return f"{width}×{height}"
        case Action(kind="upload"):
            return ", ".join(map(compact, action.files))
        case Action(kind="dialog"):
            answers = (
                map(compact, (action.arguments or {}).values()) if isinstance(action.arguments, dict) else ()
            )
            return " ".join([f"{compact(action.name)}: {action.text}", *answers])
        case Action(kind="script"):
            return " ".join(action.script.split())
        case Action(kind="setting"):
            return compact(action.arguments) if action.arguments else ""
        case Action(kind="tab"):
            return action.text
    return compact(action.text) if action.text else ""


def describe_action(action: Action) -> str:
    target = "" if action.target.startswith("Runtime.") else action.target
    return " ".join(filter(None, [verb_of(action), target, detail_of(action)]))
