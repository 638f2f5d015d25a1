"""Whether a request's body fits what a matcher says of it. A ban must hold however the body spells it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote_plus

from replay.cassette.placeholders import is_placeholder, is_redacted
from replay.cassette.records import Json
from replay.checks.matcher import COMPARISONS, is_constraint, is_number, is_object, matches
from replay.checks.truth import Truth, all_hold, any_holds
from replay.json_text import parsed
from replay.trial.request_contents import RequestContents


def body_matches(expected: Json, contents: RequestContents, *, loosely: bool) -> Truth:
    if contents.text is None:
        return None
    if _wants_text(expected):
        texts = _spellings(contents.text, contents) if loosely else [contents.text]
        return any_holds(matches(expected, text) for text in texts)
    if contents.is_multipart and contents.fields is None:
        return None
    if loosely:
        return _occurs(expected, contents.value)
    if contents.fields is None or not is_object(expected):
        return matches(expected, contents.value)
    return matches(
        expected, {name: _typed(expected.get(name), text) for name, text in contents.fields.items()}
    )


def _wants_text(expected: Json) -> bool:
    return isinstance(expected, str) or (
        is_constraint(expected) and bool(expected.keys() & {"$contains", "$pattern"})
    )


def _spellings(text: str, contents: RequestContents) -> Iterator[str]:
    yield text
    if contents.fields is not None:
        yield unquote_plus(text)
    elif "\\" in text and isinstance(contents.value, dict | list):
        yield json.dumps(contents.value, ensure_ascii=False, separators=(",", ":"))


def _typed(expected: Json, actual: Json) -> Json:
    """A form holds only text, which stands for whatever type is expected."""
    if is_placeholder(actual):
        return actual
    if isinstance(expected, list):
        value = parsed(actual)
        items = value if isinstance(value, list) else [actual]
        return list(map(_typed, expected, items)) if len(items) == len(expected) else items
    if not isinstance(actual, str):
        return actual
    if is_number(expected) or (
        is_constraint(expected) and (expected.keys() & COMPARISONS or expected.get("$type") == "number")
    ):
        with suppress(ValueError):
            return int(actual) if actual.isdecimal() else float(actual)
    return parsed(actual) if isinstance(expected, bool) or is_object(expected) else actual


def _occurs(expected: Json, actual: Json) -> Truth:
    """As `matches`, but a number and its text are one, and a list stands for any of its items."""
    actual = json.dumps(actual) if _wants_text(expected) and is_number(actual) else _typed(expected, actual)
    if isinstance(actual, list) and not isinstance(expected, list):
        return any_holds([matches(expected, actual), *(_occurs(expected, item) for item in actual)])
    if is_object(expected) and isinstance(actual, dict):
        return all_hold(
            _occurs(value, actual[key])
            if key in actual and not is_redacted(key)
            else matches({key: value}, actual)
            for key, value in expected.items()
        )
    return matches(expected, actual)
