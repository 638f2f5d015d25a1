"""JSON as indented lines for a terminal. What is empty is left out, and what is long is visibly cut."""

from collections.abc import Iterator

from replay.cassette.records import Json
from replay.text.terminal import one_line
from replay.trial.wording import compact

_MOST_CHARACTERS = 4000
_MOST_ITEMS = 40
_DEEPEST = 12
# Within these, an empty value or `false` is something that was said.
_DATA = frozenset(
    {"input", "output", "later_outputs", "value", "arguments", "attributes", "tool_calls", "body"}
)


def outline(fields: dict[str, Json], *, whole: bool) -> Iterator[str]:
    return _entries(fields, 0, whole, is_data=False)


def _entries(value: dict[str, Json] | list[Json], depth: int, whole: bool, *, is_data: bool) -> Iterator[str]:
    indent = "  " * depth
    named = list(value.items()) if isinstance(value, dict) else [(None, item) for item in value]
    for name, item in named if whole else named[:_MOST_ITEMS]:
        if not is_data and name is not None and (item is None or item is False or item in ("", [], {})):
            continue
        label = indent + ("-" if name is None else f"{one_line(name, 200)}:")
        if item and isinstance(item, dict | list | tuple) and depth < _DEEPEST and not _is_short(item):
            within = item if isinstance(item, dict) else list(item)
            lines = list(_entries(within, depth + 1, whole, is_data=is_data or name in _DATA))
            if name is None and lines:
                yield from [f"{label} {lines[0].lstrip()}", *lines[1:]]
            else:
                yield from [label, *lines]
        else:
            first, *more = _text(item, whole, quoted=is_data).split("\n")
            yield label if more else f"{label} {one_line(first)}"
            # The bar keeps a recorded line from passing for one of ours.
            yield from (f"{indent}  | {one_line(line)}" for line in (first, *more) if more)
    if not whole and len(named) > _MOST_ITEMS:
        yield f"{indent}({len(named) - _MOST_ITEMS:,} more; --all shows them)"


def _is_short(value: Json) -> bool:
    return len(compact(value)) <= 80


def _text(value: Json, whole: bool, *, quoted: bool) -> str:
    if isinstance(value, float) and not quoted:
        return f"{value:.3f}"
    text = value if isinstance(value, str) and ("\n" in value or not quoted) else compact(value)
    if whole or len(text) <= _MOST_CHARACTERS:
        return text
    return f"{text[:_MOST_CHARACTERS]}… ({len(text) - _MOST_CHARACTERS:,} more characters; --all shows them)"
