"""What keeps a value from matching, field by field."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import normalize

from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Json
from replay.checks.matcher import is_constraint, is_object, matches, shown
from replay.checks.suite_secrets import under, without_secrets
from replay.checks.truth import Truth
from replay.text.terminal import told_apart
from replay.text.words import plural
from replay.trial.values import ValuePath, path_text

_MOST_PAIRS = 10_000


class Fault(NamedTuple):
    path: ValuePath
    truth: Truth  # None if it may match after all
    words: str  # what follows the path
    actual: Json = None


def explain(subject: str, expected: Json, actual: Json) -> str:
    """Name the innermost part of `actual` that keeps it from matching."""
    fault = _first_fault(expected, actual)
    return f"{path_text((subject, *fault.path))} {fault.words}"


def differing_field(subject: str, expected: Json, actual: Json) -> str:
    """The part that `explain` names."""
    return field_name((subject, *_first_fault(expected, actual).path))


def field_name(path: ValuePath) -> str:
    """The same for each item of a list."""
    return re.sub(r"\[\d+\]", "[]", path_text(path))


def _first_fault(expected: Json, actual: Json) -> Fault:
    truth = matches(expected, actual)
    return next(fault for fault in faults(expected, actual) if fault.truth is truth)


def faults(expected: Json, actual: Json, path: ValuePath = ()) -> Iterator[Fault]:
    if truth := matches(expected, actual):
        return
    name = next((part for part in reversed(path) if isinstance(part, str)), "")
    if is_object(expected) and isinstance(actual, dict):
        for key, value in expected.items():
            if key in actual and not is_redacted(key):
                yield from faults(value, actual[key], (*path, key))
            else:
                truth = matches({key: value}, actual)
                state = "missing" if truth is False else "perhaps under a redacted key"
                wanted = "" if value == {"$any": True} else f", expected {shown(under(key, value))}"
                yield Fault((*path, key), truth, f"is {state}{wanted}")
    elif isinstance(expected, list) and isinstance(actual, list):
        if len(expected) == len(actual):
            for at, pair in enumerate(zip(expected, actual, strict=True)):
                yield from faults(*pair, (*path, at))
        else:
            yield Fault(path, truth, _of_unequal_lists(under(name, expected), actual))
    elif truth is None:
        yield Fault(path, truth, f"is {shown(actual)}; redacted text cannot be compared")
    else:
        found, wanted = told_apart(actual, under(name, expected))
        yield Fault(path, truth, f"is {found}, expected {wanted}{_accent_note(expected, actual)}", actual)


def _of_unequal_lists(expected: list[Json], actual: list[Json]) -> str:
    found, wanted = told_apart(actual, expected)
    if len(found + wanted) < 100:
        return f"is {found}, expected {wanted}"
    if len(actual) * len(expected) > _MOST_PAIRS:
        odd: Iterator[str] = iter(())
    elif len(actual) < len(expected):
        lost = max(expected, key=lambda each: min((len(list(faults(each, x))) for x in actual), default=0))
        odd = iter([f"; none is like {shown(lost)}"])
    else:
        odd = (
            f"; one more is {shown(without_secrets(each))}"
            for each in actual
            if not any(matches(x, each) for x in expected)
        )
    return f"has {plural(len(actual), 'item')}, expected {len(expected)}{next(odd, '')}"


def _accent_note(expected: Json, actual: Json) -> str:
    if not (is_constraint(expected) and isinstance(actual, str)):
        return ""
    fits = matches(expected, normalize("NFC", actual)) or matches(expected, normalize("NFD", actual))
    return " (they differ only in how accents are encoded)" if fits else ""
