"""A value that is plainly not the right one, but that a site would take as readily."""

import math
import re
from collections.abc import Sequence

from replay.cassette.records import Json

# By length, since some protocols count the bytes of a message.
_WORDS = ("x", "no", "old", "test", "other", "sample", "another", "previous", "different", "unexpected")
_DATE = re.compile(r"(?<=\d{4}-\d\d-)\d\d")


def near_miss(value: Json, schema: Json = None) -> Json:
    """None if there is no other value."""
    return next(iter(near_misses(value, schema)), None)


def near_misses(value: Json, schema: Json = None) -> list[Json]:
    """Up to two that are wrong in different ways, since a check may hold one word or one bound only."""
    schema = schema if isinstance(schema, dict) else {}
    if isinstance(choices := schema.get("enum"), list):
        return [each for each in choices if each != value and type(each) is type(value)][:2]
    if "const" in schema:
        return []
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        step = _number(schema, ["multipleOf"], 1)
        lowest = _number(schema, ["minimum"], min(value, step))
        highest = _number(schema, ["maximum", "exclusiveMaximum"], math.inf)
        is_within = {value + step: value + step < highest, value - step: value - step >= lowest}
        others = [each for each, fits in is_within.items() if fits] or [value - step]
        return [round(each, 10) for each in others if each != value]
    return other_texts(value) if isinstance(value, str) else []


def _number(schema: Json, names: Sequence[str], default: float) -> float:
    """A site's schema may hold anything."""
    return next((schema[name] for name in names if type(schema.get(name)) in (int, float)), default)


def other_text(text: str) -> str | None:
    return next(iter(other_texts(text)), None)


def other_texts(text: str) -> list[str]:
    if day := _DATE.search(text):
        return [_put(text, day.span(), f"{(int(day[0]) + by) % 28 + 1:02}") for by in (0, -2)]
    words = list(re.finditer(r"[^\W\d_]+", text.partition("@")[0] or text))
    words.sort(key=lambda each: -len(each[0]))
    others = [
        _put(text, word.span(), _other_word(word[0])) for word in words[:2] if word is words[0] or word[0][2:]
    ]
    if numbers := list(re.finditer(r"(?<![\d.,:])[0-9]+", text)):
        end = numbers[-1].end()
        digit = int(text[end - 1])
        near = [_put(text, (end - 1, end), str(each)) for each in (digit + 1, digit - 1) if 0 < each < 10]
        is_prose = bool(words and words[0][0][3:])
        return [near[0], *(others if is_prose else near[1:])][:2]
    return others


def _other_word(word: str) -> str:
    new = _WORDS[min(len(word), len(_WORDS)) - 1]
    new = new if new != word.lower() else new[::-1] if new[1:] else "y"
    return new.upper() if word.isupper() else new.capitalize() if word[0].isupper() else new


def _put(text: str, span: tuple[int, int], new: str) -> str:
    return text[: span[0]] + new + text[span[1] :]
