"""Values in other tools' results that may be what a tool's input asks for."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice

from replay.cassette.records import Json
from replay.text.json_text import parsed

Result = tuple[str, Json]  # with the name of the tool that gave it
_MOST_VALUES = 5000  # of one result
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")


def values_for(field: str, results: Sequence[Result]) -> list[Json]:
    """The likeliest first."""
    return [value for _, value in sorted(_scored(field, results), key=lambda each: -each[0])]


def likeness(schema: Json, results: Sequence[Result]) -> int:
    """How much the results offer to a tool with this schema. 0 if nothing."""
    fields = schema.get("properties", ()) if isinstance(schema, dict) else ()
    return sum(max((score for score, _ in _scored(field, results)), default=0) for field in fields)


def _scored(field: str, results: Sequence[Result]) -> Iterator[tuple[int, Json]]:
    """For `productId`, a `product_id` is best, then the `id` of a product, then any `id`."""
    wanted = words_of(field)
    for tool, result in reversed(results):
        for around, key, value in islice(_leaves(words_of(tool), result), _MOST_VALUES):
            if key and wanted and (wanted[-len(key) :] == key or key[-len(wanted) :] == wanted):
                yield 1 + (key == wanted) + ({*wanted} <= {*around, *key}), value


def words_of(name: str) -> list[str]:
    return [word.lower().removesuffix("s") for word in _WORD.findall(name)]


def _leaves(around: list[str], result: Json) -> Iterator[tuple[list[str], list[str], Json]]:
    """Each text and number, the shallowest first, with the words of the keys around it and of its own."""
    waiting: deque[tuple[list[str], list[str], Json]] = deque([(around, around[-1:], result)])
    while waiting:
        around, key, value = waiting.popleft()
        if isinstance(value, str) and value.startswith(("{", "[")):
            value = parsed(value)
        if isinstance(value, dict):
            waiting += (([*around, *key], words_of(name), each) for name, each in value.items())
        elif isinstance(value, list):
            waiting += ((around, key, each) for each in value)
        elif value not in (None, "") and not isinstance(value, bool):
            yield around, key, value
