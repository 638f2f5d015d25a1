"""What stands in a cassette where a value was removed."""

import re

from replay.cassette.records import Json

# Equal secrets share a number. Without one, a payload was left out whole.
PLACEHOLDER = re.compile(r"\[redacted(?::(\d+))?\]")
OMITTED = "[redacted]"


def placeholder(number: int) -> str:
    return f"[redacted:{number}]"


def is_redacted(value: Json) -> bool:
    """Whether `value` is text of which some part, or all, was removed."""
    return isinstance(value, str) and "[" in value and PLACEHOLDER.search(value) is not None


def is_placeholder(value: Json) -> bool:
    """Whether all of it was removed, so that it may stand for a value of any type."""
    return isinstance(value, str) and PLACEHOLDER.fullmatch(value) is not None


def visible_parts(text: str) -> list[str]:
    """The text before, between and after its placeholders."""
    return PLACEHOLDER.split(text)[:: PLACEHOLDER.groups + 1]


def could_have_been(redacted: str, value: Json) -> bool:
    """Whether `redacted` could have been `value` before its secrets were removed."""
    if is_placeholder(redacted):
        return True
    first, *middle, last = visible_parts(redacted)
    if not isinstance(value, str) or not value.startswith(first):
        return False
    rest = value[len(first) :]
    for part in filter(None, middle):
        _, found, rest = rest.partition(part)
        if not found:
            return False
    return rest.endswith(last)
