"""From the values that several runs had to one expectation that fits them all."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from replay.cassette.placeholders import is_placeholder, is_redacted
from replay.cassette.records import Json
from replay.checks.matcher import TYPE_NAMES, is_constraint, is_object
from replay.trial.noise import Noise, common_parts
from replay.trial.values import ValuePath

ANY = {"$any": True}
_SPACE = re.compile(r"[\s\ufeff]")
_REGEX_SYNTAX = re.compile(r"[\\^$.*+?()[\]{}|]")


class Sample(NamedTuple):
    value: Json
    noise: Noise  # of the run that had it


def loosened(samples: Sequence[Sample], supplied: Collection[str] = ()) -> Json:
    """A text that varies must still hold what the agent `supplied`."""
    values = [sample.value for sample in samples]
    first = values[0]
    types = {TYPE_NAMES.get(type(value)) for value in values}
    if len(types) > 1 or any(map(is_placeholder, values)):
        return ANY
    by_type = {"$type": types.pop()}

    def inner(key: str | int) -> Json:
        return loosened([Sample(value[key], noise) for value, noise in samples], supplied)

    if isinstance(first, dict):
        shared = (key for key in first if not is_redacted(key) and all(key in value for value in values))
        fields = {key: inner(key) for key in shared}
        return by_type if is_constraint(fields) else fields
    if isinstance(first, list):
        alike = all(len(value) == len(first) for value in values)
        return list(map(inner, range(len(first)))) if alike else by_type
    if isinstance(first, str):
        return by_type if (text := _loosened_text(samples, supplied)) is None else text
    is_fixed = all(value == first and not noise.fixed_parts(str(value))[1:] for value, noise in samples)
    return first if is_fixed else by_type


def _loosened_text(samples: Sequence[Sample], supplied: Collection[str]) -> Json:
    parts = common_parts([noise.fixed_parts(text) for text, noise in samples])
    if parts and not any(is_redacted(text) for text, _ in samples):
        if not parts[1:]:
            return parts[0]
        if any(part.strip() for part in parts):
            # An id has no spaces, and must not let a whole sentence in. A time may have some.
            spaces = sum(len(_SPACE.findall(part)) for part in parts)
            is_tight = all(len(_SPACE.findall(text)) == spaces for text, _ in samples)
            hole = r"\S+" if is_tight else ".+"
            return {"$pattern": f"^{hole.join(map(escaped, parts))}$"}
    held = (
        value for value in supplied if not is_redacted(value) and all(value in text for text, _ in samples)
    )
    return {"$contains": longest} if (longest := max(sorted(held), key=len, default="")) else None


def escaped(text: str) -> str:
    return _REGEX_SYNTAX.sub(r"\\\g<0>", text)


def is_loose(expected: Json) -> bool:
    return is_constraint(expected) and bool(expected.keys() & {"$any", "$type"})


def without_loose(expected: Json, left_out: list[ValuePath], path: ValuePath = ()) -> Json:
    """Less the fields that may hold anything, whose paths are added to `left_out`."""
    if isinstance(expected, list):
        return [without_loose(item, left_out, (*path, at)) for at, item in enumerate(expected)]
    if not is_object(expected):
        return expected
    left_out += [(*path, key) for key, item in expected.items() if is_loose(item)]
    return {
        key: without_loose(item, left_out, (*path, key))
        for key, item in expected.items()
        if not is_loose(item)
    }


def target_shape(target: str, noise: Noise) -> tuple[str, ...]:
    """Equal for targets that differ only in their query, or in the parts that hold digits."""
    path, _ = _path_and_query(Sample(target, noise))
    return tuple("*" if re.search(r"[\d*]", unquote(part)) else part for part in _parts(path))


def target_glob(targets: Sequence[Sample]) -> str:
    """A glob that fits these targets, which have one shape."""
    paths, queries = zip(*map(_path_and_query, targets), strict=True)
    path = _column_glob([_parts(path) for path in paths])
    query = _column_glob([re.split("([?&=])", query) for query in queries])
    mark = "?" * (query == "*" and all(each.startswith("?") for each in queries))
    return re.sub(r"\*+", "*", path + mark + query)


def _column_glob(rows: Sequence[Sequence[str]]) -> str:
    if len(set(map(len, rows))) > 1:
        return "*"
    return "".join(column[0] if len(set(column)) == 1 else "*" for column in zip(*rows, strict=True))


def _parts(path: str) -> list[str]:
    return re.split("([/:])", path)


def _path_and_query(sample: Sample) -> tuple[str, str]:
    target = "*".join(sample.noise.fixed_parts(sample.value))
    path = re.split("[?#]", target)[0]
    return path, target[len(path) :]
