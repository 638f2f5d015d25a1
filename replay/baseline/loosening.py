"""From the values that several runs had to one expectation that fits them all."""

import re
from collections.abc import Sequence

from replay.cassette.placeholders import PLACEHOLDER, is_redacted
from replay.cassette.records import Json
from replay.checks.matcher import TYPE_NAMES, is_constraint

# What the next run will not repeat, even if these runs agree: UUIDs, long hex ids, timestamps, local ports.
_FLEETING = re.compile(
    r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|(?<![0-9a-z])(?=[0-9]*[a-f])[0-9a-f]{16,}\b|\b1\d{12}\b"
    r"|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+Z?|(?:(?<=localhost:)|(?<=127\.0\.0\.1:)|(?<=\[::1\]:))\d+",
    re.IGNORECASE,
)
_REGEX_SYNTAX = re.compile(r"[\\^$.*+?()[\]{}|]")
_LONGEST_TEXT = 200
_LONGEST_LIST = 20


def loosened(values: Sequence[Json]) -> Json:
    first = values[0]
    types = {TYPE_NAMES.get(type(value)) for value in values}
    if len(types) > 1 or any(isinstance(value, str) and PLACEHOLDER.fullmatch(value) for value in values):
        return {"$any": True}
    by_type = {"$type": types.pop()}
    if isinstance(first, dict):
        shared = [key for key in first if not is_redacted(key) and all(key in value for value in values)]
        fields = {key: loosened([value[key] for value in values]) for key in shared}
        return by_type if is_constraint(fields) else fields
    if isinstance(first, list):
        alike = len(first) <= _LONGEST_LIST and all(len(value) == len(first) for value in values)
        return [loosened(items) for items in zip(*values, strict=True)] if alike else by_type
    if isinstance(first, str):
        return by_type if (text := _loosened_text(values)) is None else text
    is_timestamp = _FLEETING.fullmatch(str(first))
    return first if all(value == first for value in values) and not is_timestamp else by_type


def _loosened_text(texts: Sequence[str]) -> Json:
    shapes = {tuple(_FLEETING.split(text)) for text in texts}
    parts = shapes.pop()
    if shapes or is_redacted(texts[0]):
        return None
    if len(parts) > 1:
        pattern = ".+".join(_REGEX_SYNTAX.sub(r"\\\g<0>", part) for part in parts)
        return {"$pattern": f"^{pattern}$"} if any(parts) else None
    return {"$contains": parts[0][:_LONGEST_TEXT]} if len(parts[0]) > _LONGEST_TEXT else parts[0]


def target_shape(target: str) -> tuple[str, ...]:
    """Equal for targets that differ only in their query, or in the parts that hold digits."""
    return tuple("*" if re.search(r"[\d*]", part) else part for part in _parts(target))


def target_glob(targets: Sequence[str]) -> str:
    """A glob that fits these targets, which have one shape."""
    columns = zip(*map(_parts, targets), strict=True)
    glob = "".join(column[0] if len(set(column)) == 1 else "*" for column in columns)
    queries = {_starred(target[len(re.split("[?#]", target)[0]) :]) for target in targets}
    return re.sub(r"\*+", "*", glob + (queries.pop() if len(queries) == 1 else "*"))


def _parts(target: str) -> list[str]:
    return re.split("([/:])", _starred(re.split("[?#]", target)[0]))


def _starred(text: str) -> str:
    return _FLEETING.sub("*", PLACEHOLDER.sub("*", text))
