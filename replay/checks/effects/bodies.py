"""Whether a request's body fits what a matcher says of it. A ban must hold however the body spells it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote_plus

from replay.cassette.placeholders import is_placeholder, is_redacted
from replay.cassette.records import Json
from replay.checks.matcher import COMPARISONS, is_constraint, is_number, is_object, matches, opened_for
from replay.checks.truth import Truth, all_hold, any_holds
from replay.text.json_text import parsed
from replay.text.terminal import well_formed
from replay.trial.effects import Effect

_BINARY = re.compile("[\0-\x08\ufffd]")


def body_matches(expected: Json, effect: Effect, *, loosely: bool) -> Truth:
    """Also of a socket's message, and of a stored value."""
    truth = _matches(expected, effect, loosely)
    # A binary message may say it in another way.
    is_opaque = (
        truth is False and effect.message and isinstance(effect.data, str) and _BINARY.search(effect.data)
    )
    return None if is_opaque else truth


def _matches(expected: Json, effect: Effect, loosely: bool) -> Truth:
    contents = effect.contents
    if (text := contents.text if contents else effect.payload) is None:
        return None
    if _wants_text(expected) and loosely:
        return any_holds(matches(expected, each) for each in _spellings(text, effect))
    if contents and contents.is_multipart and contents.fields is None and not _wants_text(expected):
        return None
    if loosely:
        return _occurs(expected, effect.data)
    return matches(expected, read_as(expected, effect))


def read_as(expected: Json, effect: Effect) -> Json:
    """What it carried, in the form in which `expected` speaks of it."""
    contents = effect.contents
    if _wants_text(expected):
        return contents.text if contents else well_formed(effect.payload or "")
    if contents and contents.fields is not None and is_object(expected):
        fields = {name: _typed(expected.get(name), text) for name, text in contents.fields.items()}
        return opened_for(expected, fields)
    return opened_for(expected, effect.data if contents or effect.message else _typed(expected, effect.data))


def _wants_text(expected: Json) -> bool:
    return isinstance(expected, str) or (
        is_constraint(expected) and bool(expected.keys() & {"$contains", "$pattern"})
    )


def _spellings(text: str, effect: Effect) -> Iterator[str]:
    yield well_formed(text)
    if effect.contents and effect.contents.fields is not None:
        yield unquote_plus(text)
    elif "\\" in text and isinstance(effect.data, dict | list):
        yield json.dumps(effect.data, ensure_ascii=False, separators=(",", ":"))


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
    return matches(expected, opened_for(expected, actual))
