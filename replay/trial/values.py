"""The values in what a page sent or stored, however deep they lie."""

import json
import re
from collections.abc import Iterator

from replay.cassette.records import Json
from replay.text.json_text import parsed
from replay.text.terminal import well_formed
from replay.trial.form_fields import gathered

ValuePath = tuple[str | int, ...]

_DEEPEST = 64
_OPENING = re.compile(r'\{\s*["}]|\[\s*["{]')
_MOST_FALSE_STARTS = 100


def value_at(value: Json, path: ValuePath) -> Json:
    return value_at(value[path[0]], path[1:]) if path else value


def opened(value: Json) -> Json:
    """The object or list that a text holds. Anything else stays as it is."""
    return parsed(value) if isinstance(value, str) and value.lstrip()[:1] in ("{", "[") else value


def unpacked(value: Json, depth: int = 0) -> Json:
    """With the JSON inside its texts opened, as in a form's field."""
    if depth > _DEEPEST:
        return value
    value = opened(value)
    if isinstance(value, dict):
        return {name: unpacked(item, depth + 1) for name, item in value.items()}
    return [unpacked(item, depth + 1) for item in value] if isinstance(value, list) else value


def in_message(text: str) -> Json:
    """Protocols put JSON between counters, channel names or offsets. Several objects are read as one."""
    found = list(_json_within(text := well_formed(text)))
    if not found[1:]:
        return found[0] if found else parsed(text)
    if not all(isinstance(each, dict) for each in found):
        return found
    return gathered(field for each in found for field in each.items())


def _json_within(text: str) -> Iterator[Json]:
    if (whole := parsed(text)) is not text:
        yield whole
        return
    decoder, position, false_starts = json.JSONDecoder(), 0, 0
    while false_starts < _MOST_FALSE_STARTS and (start := _OPENING.search(text, position)):
        try:
            value, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position, false_starts = start.start() + 1, false_starts + 1
        else:
            yield value


def leaves(value: Json, path: ValuePath = ()) -> Iterator[tuple[ValuePath, Json]]:
    """An empty object or list is one too."""
    if isinstance(value, dict | list) and value and len(path) <= _DEEPEST:
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, name))
    else:
        yield path, value


def path_text(path: ValuePath) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).removeprefix(".")
