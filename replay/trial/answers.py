"""The part of a model's reply that the user gets to see."""

import json

from replay.json_text import parsed


def said_to_user(reply: str) -> str:
    """All of it, unless it is a step of browser-use: private notes, and actions of which `done` is the answer."""
    match parsed(reply):
        case {"memory": _, "action": [*actions]}:
            return next((text for text in map(_done, actions) if text), "")
    return reply


def _done(action: object) -> str:
    match action:
        case {"done": {"data": data}} if data is not None:
            return json.dumps(data, ensure_ascii=False)
        case {"done": {"text": str(text)}}:
            return text
    return ""
