"""The value matcher. Its answer is None when it depends on something that was redacted."""

import json
import math
import operator
from collections.abc import Callable
from typing import Annotated

from pydantic import AfterValidator, ValidationInfo

from replay.cassette.placeholders import could_have_been, is_placeholder, is_redacted, visible_parts
from replay.cassette.records import Json
from replay.checks import js_regex
from replay.checks.strict_model import FieldPath, Mistake
from replay.checks.truth import Truth, all_hold
from replay.text.terminal import one_line
from replay.text.words import suggestion
from replay.trial.values import opened
from replay.verdicts import CheckError

COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "$gt": operator.gt,
    "$gte": operator.ge,
    "$lt": operator.lt,
    "$lte": operator.le,
}
OPERATORS = ("$pattern", "$contains", *COMPARISONS, "$type", "$any")
TYPE_NAMES = {
    str: "string",
    int: "number",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
    type(None): "null",
}
# The validation context of a format that takes any operand, and finds a bad regex only on use.
LOOSE_OPERANDS = {"loose_operands": True}


def is_constraint(expected: Json) -> bool:
    if not isinstance(expected, dict):
        return False
    for key in expected:
        if key[:1] != "$":
            return False
    return bool(expected)


def is_object(expected: Json) -> bool:
    """An object of fields, not of operators."""
    return isinstance(expected, dict) and not is_constraint(expected)


def is_number(value: Json) -> bool:
    return type(value) in (int, float)


def matches(expected: Json, actual: Json) -> Truth:
    if is_constraint(expected):
        return all_hold(_holds(name, operand, actual) for name, operand in expected.items())
    if isinstance(actual, str) and is_redacted(actual):
        return None if could_have_been(actual, expected) else False
    if isinstance(expected, dict):
        return isinstance(actual, dict) and _object_matches(expected, actual)
    if isinstance(expected, list):
        same_length = isinstance(actual, list) and len(actual) == len(expected)
        return same_length and all_hold(map(matches, expected, actual))
    return bool(expected == actual) and isinstance(expected, bool) == isinstance(actual, bool)


def opened_for(expected: Json, actual: Json) -> Json:
    """`actual`, with the JSON in a text opened wherever an object or a list is expected."""
    if is_object(expected) and isinstance(actual := opened(actual), dict):
        return actual | {
            key: opened_for(item, actual[key]) for key, item in expected.items() if key in actual
        }
    if isinstance(expected, list) and isinstance(actual := opened(actual), list):
        return [*map(opened_for, expected, actual), *actual[len(expected) :]]
    return actual


def _object_matches(expected: dict[str, Json], actual: dict[str, Json]) -> Truth:
    result: Truth = True
    for key, value in expected.items():
        if key in actual and not is_redacted(key):
            truth = matches(value, actual[key])
        else:
            hidden = (item for name, item in actual.items() if matches(key, name) is None)
            truth = None if any(matches(value, item) is not False for item in hidden) else False
        if truth is False:
            return False
        result = result and truth
    return result


def _holds(name: str, operand: Json, actual: Json) -> Truth:
    if name == "$any":
        return True
    redacted = is_redacted(actual)
    if redacted and is_placeholder(actual):
        return None
    if name == "$type":
        return bool(TYPE_NAMES.get(type(actual)) == operand)
    if name in COMPARISONS:
        return is_number(actual) and COMPARISONS[name](actual, _as_number(operand))
    if not isinstance(actual, str):
        return False
    text = operand if isinstance(operand, str) else json.dumps(operand)
    if name == "$pattern":
        return None if redacted else js_regex.search(text, actual)
    if redacted:
        return any(text in part for part in visible_parts(actual)) or None
    return text in actual


def _as_number(operand: Json) -> float:
    """As JavaScript coerces it."""
    try:
        return operand if is_number(operand) else float(operand or 0)
    except (TypeError, ValueError):
        return math.nan


def shown(value: Json) -> str:
    return one_line(json.dumps(value, ensure_ascii=False, default=repr), 160)


def check_operators(expected: Json, *, operands: bool, patterns: bool, path: FieldPath = ()) -> None:
    """Refuse unknown operators and, if asked, senseless operands and patterns that do not compile."""
    if is_constraint(expected):
        for name, operand in expected.items():
            if name not in OPERATORS:
                advice = (
                    "for equality, write the value itself" if name == "$eq" else suggestion(name, OPERATORS)
                )
                raise Mistake(f"unknown operator; {advice}", *path, name)
            if operands and (fault := _operand_fault(name, operand, patterns)):
                raise Mistake(fault, *path, name)
    elif isinstance(expected, dict | list):
        for key, item in expected.items() if isinstance(expected, dict) else enumerate(expected):
            check_operators(item, operands=operands, patterns=patterns, path=(*path, key))


def _operand_fault(name: str, operand: Json, compile_patterns: bool) -> str | None:
    if name == "$any":
        return None if operand is True else "must be true"
    if name in COMPARISONS:
        return None if is_number(operand) else "must be a number"
    if not isinstance(operand, str):
        return "must be text (put it in quotes)"
    if name == "$type" and operand not in TYPE_NAMES.values():
        return f"unknown type; {suggestion(operand, dict.fromkeys(TYPE_NAMES.values()))}"
    if name == "$pattern" and compile_patterns:
        try:
            js_regex.compile_pattern(operand)
        except CheckError as error:
            return str(error)
    return None


def _validated(expected: Json, info: ValidationInfo) -> Json:
    strict = info.context != LOOSE_OPERANDS
    check_operators(expected, operands=strict, patterns=strict)
    return expected


def _literal_or_constraint(noun: str, accepts: Callable[[Json], bool]) -> AfterValidator:
    def validate(expected: Json) -> Json:
        if not (is_constraint(expected) or accepts(expected)):
            raise Mistake(f"must be {noun}, or an object of operators such as $contains or $gt")
        return expected

    return AfterValidator(validate)


Expected = Annotated[Json, AfterValidator(_validated)]
ExpectedText = Annotated[
    Expected, _literal_or_constraint("text (put it in quotes)", lambda value: isinstance(value, str))
]
ExpectedTextOrNull = Annotated[
    Expected, _literal_or_constraint("text or null", lambda value: isinstance(value, str | None))
]
ExpectedNumber = Annotated[Expected, _literal_or_constraint("a number", is_number)]
ExpectedCount = Annotated[
    Expected, _literal_or_constraint("a whole number from 0", lambda value: type(value) is int and value >= 0)
]
