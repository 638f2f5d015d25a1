"""A validator for a tool's JSON Schema. Its patterns are JavaScript's, with the time limit of a suite's."""

import functools
import json
import re
from collections.abc import Iterator
from typing import Any

from replay.cassette.records import Json
from replay.checks import js_regex
from replay.text.terminal import one_line
from replay.verdicts import CheckError


@functools.lru_cache(maxsize=256)
def schema_validator(text: str) -> Any:
    from jsonschema import Draft202012Validator, SchemaError, validators
    from referencing import Registry
    from referencing.jsonschema import specification_with

    schema = json.loads(text)
    draft: Any = Draft202012Validator
    if isinstance(schema, dict):
        draft = validators.validator_for(schema, default=draft)
    try:
        draft.check_schema(schema, format_checker=None)
    except SchemaError as error:
        raise CheckError(f"its tool's schema is invalid: {one_line(error.message, 200)}") from None
    specification = specification_with(draft.META_SCHEMA["$schema"])
    parts, key_patterns = [schema], []
    for part in parts:
        if isinstance(part, dict):
            part.pop("$schema", None)  # it would switch back to the plain validator
            key_patterns += part.get("patternProperties", ())
            parts += specification.subresources_of(part)
    keywords: dict[str, Any] = {
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": functools.partial(_additional, draft.VALIDATORS["additionalProperties"]),
    }
    if plain := draft.VALIDATORS.get("unevaluatedProperties"):
        keywords["unevaluatedProperties"] = functools.partial(_unevaluated, plain, key_patterns)
    # An empty registry has no way to fetch a remote `$ref`.
    return validators.extend(draft, keywords)(schema, registry=Registry())  # type: ignore[no-untyped-call]


def _found(pattern: str, text: str) -> bool:
    return js_regex.search(f"(?u){pattern}" if r"\p{" in pattern else pattern, text)


def _keys_matching(pattern: str, value: Json) -> list[str]:
    return [key for key in value if _found(pattern, key)] if isinstance(value, dict) else []


def _keys_matching_in_python(pattern: str, value: Json) -> list[str] | None:
    try:
        return [key for key in value if re.search(pattern, key)]
    except re.error:
        return None


def _pattern(validator: Any, pattern: str, value: Json, schema: Json) -> Iterator[Exception]:
    from jsonschema import ValidationError

    if isinstance(value, str) and not _found(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _pattern_properties(validator: Any, by_pattern: Json, value: Json, schema: Json) -> Iterator[Exception]:
    for pattern, part in by_pattern.items():
        for key in _keys_matching(pattern, value):
            yield from validator.descend(value[key], part, path=key, schema_path=pattern)


def _additional(plain: Any, validator: Any, allowed: Json, value: Json, schema: Json) -> Iterator[Exception]:
    """The library is given the keys that match, in place of the patterns."""
    matched = [key for each in schema.get("patternProperties", ()) for key in _keys_matching(each, value)]
    yield from plain(validator, allowed, value, {"properties": {*schema.get("properties", ()), *matched}})


def _unevaluated(
    plain: Any, key_patterns: list[str], validator: Any, allowed: Json, value: Json, schema: Json
) -> Iterator[Exception]:
    """The library searches the keys itself, with Python's engine and no time limit, so ours goes first."""
    for pattern in key_patterns if isinstance(value, dict) else ():
        if _keys_matching(pattern, value) != _keys_matching_in_python(pattern, value):
            raise CheckError(f"`unevaluatedProperties` cannot be checked beside the key pattern {pattern!r}")
    yield from plain(validator, allowed, value, schema)
