"""Wherever a tool's schema takes a pattern, it is JavaScript's and has a time limit."""

import json

import pytest

from replay.checks.tool_schemas import schema_validator
from replay.verdicts import CheckError

ENDLESS, TEXT = "^(a+)+$", "a" * 45 + "!"
BY_KEY = {"patternProperties": {ENDLESS: {}}}


@pytest.mark.parametrize(
    "schema",
    [
        BY_KEY,
        {"additionalProperties": False, **BY_KEY},
        {"unevaluatedProperties": False, "allOf": [BY_KEY]},
        {"propertyNames": {"$schema": "http://json-schema.org/draft-07/schema#", "pattern": ENDLESS}},
    ],
)
def test_a_pattern_that_never_ends_is_stopped(schema):
    with pytest.raises(CheckError, match="timed out"):
        schema_validator(json.dumps(schema)).is_valid({TEXT: 1})


@pytest.mark.parametrize(
    ("value", "fits"), [({"é": "a", "1": 1}, True), ({"é": 1}, False), ({"2": "a"}, False), ([], True)]
)
def test_keys_are_matched_as_in_javascript(value, fits):
    schema = {
        "properties": {"1": {}},
        "patternProperties": {r"^\p{L}+$": {"type": "string"}},
        "additionalProperties": False,
    }
    assert schema_validator(json.dumps(schema)).is_valid(value) is fits


@pytest.mark.parametrize(("pattern", "key"), [(r"^\w+$", "é"), (r"^\p{L}+$", "a")])
def test_unevaluated_keys_are_not_judged_by_another_engine(pattern, key):
    validator = schema_validator(
        json.dumps({"patternProperties": {pattern: {}}, "unevaluatedProperties": False})
    )
    with pytest.raises(CheckError, match="cannot be checked"):
        validator.is_valid({key: 1})
