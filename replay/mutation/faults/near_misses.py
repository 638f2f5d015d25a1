"""A value that is plainly not the right one, but that a site would take as readily."""

import re

from replay.cassette.records import Json

# By length, since some protocols count the bytes of a message.
_WORDS = ("x", "no", "old", "test", "other", "sample", "another", "previous", "different", "unexpected")
_DATE = re.compile(r"(?<=\d{4}-\d\d-)\d\d")


def near_miss(value: Json, schema: Json = None) -> Json:
    """None if there is no other value."""
    schema = schema if isinstance(schema, dict) else {}
    if "enum" in schema or "const" in schema:
        return next(
            (each for each in schema.get("enum", ()) if each != value and type(each) is type(value)), None
        )
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        step = schema.get("multipleOf", 1)
        highest = schema.get("maximum", schema.get("exclusiveMaximum", float("inf")))
        return round(value + step if value + step < highest else value - step, 10)
    return other_text(value) if isinstance(value, str) else None


def other_text(text: str) -> str | None:
    if day := _DATE.search(text):
        return _put(text, day.span(), f"{int(day[0]) % 28 + 1:02}")
    if numbers := list(re.finditer(r"(?<![\d.,:])[0-9]+", text)):
        end = numbers[-1].end()
        return _put(text, (end - 1, end), str((int(text[end - 1]) + 1) % 10 or 8))
    if not (words := list(re.finditer(r"[^\W\d_]+", text.partition("@")[0] or text))):
        return None
    word = max(words, key=lambda each: len(each[0]))
    new = _WORDS[min(len(word[0]), len(_WORDS)) - 1]
    new = new if new != word[0].lower() else new[::-1] if new[1:] else "y"
    new = new.upper() if word[0].isupper() else new.capitalize() if word[0][0].isupper() else new
    return _put(text, word.span(), new)


def _put(text: str, span: tuple[int, int], new: str) -> str:
    return text[: span[0]] + new + text[span[1] :]
