"""From the values that several runs had to one expectation that fits them all."""

import re
from collections.abc import Iterator, Sequence

from replay.cassette.placeholders import PLACEHOLDER, is_placeholder, is_redacted
from replay.cassette.records import Json
from replay.checks.matcher import TYPE_NAMES, is_constraint

# What the next run is unlikely to repeat, unless several runs agree on it: UUIDs, long hex ids, timestamps.
_GENERATED = re.compile(
    r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|(?<![0-9a-z])(?=[0-9]*[a-f])[0-9a-f]{16,}\b|\b1\d{12}\b"
    r"|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+Z?",
    re.IGNORECASE,
)
_LOCAL_PORT = re.compile(r"(?:(?<=localhost:)|(?<=127\.0\.0\.1:)|(?<=\[::1\]:))\d+", re.IGNORECASE)
_REGEX_SYNTAX = re.compile(r"[\\^$.*+?()[\]{}|]")
_HOLE = "\0"


def loosened(values: Sequence[Json]) -> Json:
    """`values` has one value from each run."""
    first = values[0]
    types = {TYPE_NAMES.get(type(value)) for value in values}
    if len(types) > 1 or any(map(is_placeholder, values)):
        return {"$any": True}
    by_type = {"$type": types.pop()}
    if isinstance(first, dict):
        shared = [key for key in first if not is_redacted(key) and all(key in value for value in values)]
        fields = {key: loosened([value[key] for value in values]) for key in shared}
        return by_type if is_constraint(fields) else fields
    if isinstance(first, list):
        alike = all(len(value) == len(first) for value in values)
        return [loosened(items) for items in zip(*values, strict=True)] if alike else by_type
    if isinstance(first, str):
        return by_type if (text := _loosened_text(values)) is None else text
    is_timestamp = len(values) == 1 and _GENERATED.fullmatch(str(first))
    return first if all(value == first for value in values) and not is_timestamp else by_type


def _loosened_text(texts: Sequence[str]) -> Json:
    shapes = {tuple(text.split(_HOLE)) for text in _without_fleeting(texts, _HOLE)}
    parts = shapes.pop()
    if shapes or is_redacted(texts[0]):
        return None
    if len(parts) > 1:
        pattern = ".+".join(_REGEX_SYNTAX.sub(r"\\\g<0>", part) for part in parts)
        return {"$pattern": f"^{pattern}$"} if any(parts) else None
    return parts[0]


def _without_fleeting(texts: Sequence[str], hole: str) -> list[str]:
    found = [set(_GENERATED.findall(text)) for text in texts]
    stable = set.intersection(*found) if found[1:] else set()
    return [
        _LOCAL_PORT.sub(hole, _GENERATED.sub(lambda match: match[0] if match[0] in stable else hole, text))
        for text in texts
    ]


def target_shape(target: str) -> tuple[str, ...]:
    """Equal for targets that differ only in their query, or in the parts that hold digits."""
    path, _ = next(_paths_and_queries([target]))
    return tuple("*" if re.search(r"[\d*]", part) else part for part in _parts(path))


def target_glob(targets: Sequence[str]) -> str:
    """A glob that fits these targets, which have one shape."""
    paths, queries = zip(*_paths_and_queries(targets), strict=True)
    path = _column_glob([_parts(path) for path in paths])
    return re.sub(r"\*+", "*", path + _column_glob([re.split("([&=])", query) for query in queries]))


def _column_glob(rows: Sequence[Sequence[str]]) -> str:
    if len(set(map(len, rows))) > 1:
        return "*"
    return "".join(column[0] if len(set(column)) == 1 else "*" for column in zip(*rows, strict=True))


def _parts(path: str) -> list[str]:
    return re.split("([/:])", path)


def _paths_and_queries(targets: Sequence[str]) -> Iterator[tuple[str, str]]:
    for target in _without_fleeting([PLACEHOLDER.sub("*", target) for target in targets], "*"):
        path = re.split("[?#]", target)[0]
        yield path, target[len(path) :]
