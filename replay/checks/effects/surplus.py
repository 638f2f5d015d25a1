"""The fields that a request has beyond those that a matcher names, as when one more box was ticked."""

from collections.abc import Collection, Iterator

from replay.cassette.records import Json
from replay.checks.effects.bodies import read_as
from replay.checks.matcher import is_object
from replay.trial.effects import Effect
from replay.trial.values import ValuePath, leaves, opened

_GRAPHQL_ENVELOPE = ("query", "operationName", "extensions")


def surplus(body: Json, effect: Effect, free: Collection[str]) -> Iterator[tuple[ValuePath, Json]]:
    """Empty ones do not count, nor does anything in or under a `free` name."""
    if not effect.contents or effect.contents.text is None:
        return
    expected = {} if body is None else body
    for path, value in _beyond(expected, read_as(expected, effect), free, ()):
        if not (effect.contents.operations and path[-1] in _GRAPHQL_ENVELOPE and len(path) <= 2):
            yield path, value


def _beyond(
    expected: Json, actual: Json, free: Collection[str], path: ValuePath
) -> Iterator[tuple[ValuePath, Json]]:
    if isinstance(expected, list) and isinstance(actual, list):
        for at, (item, found) in enumerate(zip(expected, actual, strict=False)):
            yield from _beyond(item, found, free, (*path, at))
    elif is_object(expected) and isinstance(actual, dict):
        for key, found in actual.items():
            if key in free:
                continue
            if key in expected:
                yield from _beyond(expected[key], found, free, (*path, key))
            elif not all(leaf is False or leaf in (None, "", [], {}) for _, leaf in leaves(opened(found))):
                yield (*path, key), found
