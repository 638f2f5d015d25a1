"""An input that fits a tool's schema, the same every time."""

import json
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import count, islice
from urllib.parse import unquote

from replay.cassette.records import Json
from replay.checks.tool_schemas import schema_validator
from replay.text.terminal import one_line
from replay.tool_inputs.example_text import text_matching
from replay.tool_inputs.found_values import Result, values_for, words_of
from replay.verdicts import CheckError

_FORMATS = {
    "date": "2030-01-01",
    "date-time": "2030-01-01T12:00:00Z",
    "time": "12:00:00Z",
    "duration": "P1D",
    "email": "agent@example.com",
    "phone": "2025550100",
    "hostname": "example.com",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "uri": "https://example.com/",
    "url": "https://example.com/",
    "uuid": "00000000-0000-4000-8000-000000000000",
}
_SUGGESTIONS = ("examples", "example", "default", "const")
_TYPE_HINTS = {"items": "array", "pattern": "string", "minLength": "string", "minimum": "number"}
_DEEPEST, _LONGEST, _MOST_ITEMS, _MOST_TRIES, _MOST_STEPS = 24, 10_000, 100, 200, 20_000


class NoInput(Exception):
    """Says why a tool cannot be called."""


def checked(given: Json, schema: Json) -> Json:
    """The contract's input, if it fits. Chrome takes only objects, so null stands for an empty one."""
    given = {} if given is None else given
    if not isinstance(given, dict):
        raise NoInput("the contract's input is not an object")
    if fault := _Maker(schema).fault(given):
        raise NoInput(f"the contract's input does not fit its schema: {fault}")
    return given


def made_from(schema: Json, results: Sequence[Result] = (), *, full: bool = False) -> Json:
    """Values in `results` replace those that we made up. A `full` input has the optional fields too."""
    maker = _Maker(schema)
    made = next((value for value in maker.fitting(maker.root, 0) if isinstance(value, dict)), None)
    if made is None:
        raise NoInput("found no input that fits its schema; give one in the contract")
    for name, part in fields_of(schema).items():
        if name in made or full:
            found = islice(values_for(name, results), _MOST_ITEMS)
            options = [form for value in found for form in (value, [value], str(value))]
            options += [] if name in made else islice(maker.fitting(part, 1), 1)
            made = next(
                (made | {name: each} for each in options if not maker.fault(made | {name: each})), made
            )
    return made


def choices_in(schema: Json, made: Json) -> list[Json]:
    """Each other value that a field of `made` may have by its `enum`, as that field alone."""
    return [
        {name: value}
        for name, part in fields_of(schema).items()
        if name in made and isinstance(part, dict)
        for value in part.get("enum", ())
        if value != made[name] and not _Maker(schema).fault(made | {name: value})
    ]


def fields_of(schema: Json) -> dict[str, Json]:
    return schema.get("properties", {}) if isinstance(schema, dict) else {}


class _Maker:
    def __init__(self, schema: Json) -> None:
        self.root: Json = True if schema is None else schema
        self._steps = count()
        try:
            self._validator = schema_validator(json.dumps(self.root))
        except CheckError as error:
            raise NoInput(str(error)) from None

    def fault(self, value: Json, schema: Json = None) -> str | None:
        """It names the rule that is broken, and not the value."""
        from referencing.exceptions import Unresolvable

        validator = self._validator if schema is None else self._validator.evolve(schema=schema)
        try:
            fault = next(validator.iter_errors(value), None)
        except (Unresolvable, CheckError, RecursionError) as error:
            raise NoInput(f"its schema cannot be used: {one_line(str(error), 200)}") from None
        return f"input{fault.json_path[1:]} breaks `{fault.validator}`" if fault else None

    def fitting(self, schema: Json, depth: int) -> Iterator[Json]:
        for value in islice(self._candidates(schema, depth), _MOST_TRIES):
            if not self.fault(value, schema):
                yield value

    def _candidates(self, schema: Json, depth: int) -> Iterator[Json]:
        if next(self._steps) > _MOST_STEPS:
            raise NoInput("its schema is too large to make an input from; give one in the contract")
        if schema is False or depth > _DEEPEST:
            return
        schema = schema if isinstance(schema, dict) else {}
        yield from schema.get("examples", ())
        yield from (schema[key] for key in _SUGGESTIONS[1:] if key in schema)
        yield from schema.get("enum", ())
        if "$ref" in schema:
            yield from self._candidates(_merged(schema, "$ref", [self._referred(schema["$ref"])]), depth + 1)
        elif "allOf" in schema:
            parts = [self._followed(part) for part in schema["allOf"]]
            yield from self._candidates(_merged(schema, "allOf", parts), depth + 1)
        elif choice := next((key for key in ("oneOf", "anyOf") if key in schema), None):
            for branch in schema[choice]:
                yield from islice(self.fitting(_merged(schema, choice, [branch]), depth + 1), _MOST_ITEMS)
        elif not ("enum" in schema or "const" in schema):
            hinted = next((kind for key, kind in _TYPE_HINTS.items() if key in schema), "object")
            kinds = schema.get("type", hinted)
            for kind in sorted([kinds] if isinstance(kinds, str) else kinds, key=lambda kind: kind == "null"):
                yield from self._of_type(kind, schema, depth + 1)

    def _followed(self, schema: Json) -> Json:
        if isinstance(schema, dict) and "$ref" in schema:
            return _merged(schema, "$ref", [self._referred(schema["$ref"])])
        return schema

    def _referred(self, reference: str) -> Json:
        base, _, pointer = reference.partition("#")
        found = self.root
        try:
            for step in unquote(pointer).split("/")[1:]:
                found = found[
                    int(step) if isinstance(found, list) else step.replace("~1", "/").replace("~0", "~")
                ]
        except (LookupError, TypeError, ValueError):
            found = None
        if found is None or base not in ("", self.root.get("$id")):
            raise NoInput(f"its schema refers to {one_line(reference, 200)}, which is not part of it")
        return found

    def _of_type(self, kind: str, schema: Json, depth: int) -> Iterator[Json]:
        match kind:
            case "string":
                yield from _texts(schema)
            case "integer" | "number":
                yield from _numbers(schema, whole=kind == "integer")
            case "boolean":
                yield from (False, True)
            case "array":
                yield from self._arrays(schema, depth)
            case "object":
                yield from self._objects(schema, depth)
            case _:
                yield None

    def _arrays(self, schema: Json, depth: int) -> Iterator[Json]:
        items, least = schema.get("items", schema.get("contains", True)), int(schema.get("minItems", 0))
        leading = items if isinstance(items, list) else schema.get("prefixItems", [])
        start = [value for each in leading for value in islice(self.fitting(each, depth), 1)]
        if (more := max(least, 1) - len(start)) <= _MOST_ITEMS:
            values = self.fitting(items, depth)
            if schema.get("uniqueItems"):
                distinct = {json.dumps(value): value for value in islice(values, 2 * max(more, 0))}
                yield start + list(distinct.values())[:more]
            else:
                yield start + list(islice(values, 1)) * more
        yield []

    def _objects(self, schema: Json, depth: int) -> Iterator[Json]:
        properties, required = schema.get("properties", {}), schema.get("required", [])
        suggested = [
            name for name, each in properties.items() if isinstance(each, dict) and each.keys() & _SUGGESTIONS
        ]
        other = schema.get("additionalProperties", True)
        for names in dict.fromkeys([(*required, *suggested), tuple(required), (*required, *properties)]):
            options = {
                name: self.fitting(_by_name(name, properties.get(name, other)), depth) for name in names
            }
            made = {name: value for name, values in options.items() for value in islice(values, 1)}
            if made.keys() < set(required):
                return
            yield made
            for name, values in options.items():
                yield from ({**made, name: value} for value in islice(values, _MOST_ITEMS // len(options)))


def _by_name(name: str, schema: Json) -> Json:
    """A field's name may tell the format that its schema leaves out."""
    kind = next(
        (word for word in reversed(words_of(name)) if word in ("email", "phone", "url", "date")), None
    )
    return {"format": kind} | schema if kind and isinstance(schema, dict) else schema


def _merged(schema: Json, without: str, parts: list[Json]) -> Json:
    merged = {key: value for key, value in schema.items() if key != without}
    for part in (part for part in parts if isinstance(part, dict)):
        mine, theirs = merged.get("properties", {}), part.get("properties", {})
        both = {name: {"allOf": [mine[name], theirs[name]]} for name in mine if name in theirs}
        required = list(dict.fromkeys([*merged.get("required", ()), *part.get("required", ())]))
        merged = part | merged | {"properties": mine | theirs | both, "required": required}
    return merged


def _texts(schema: Json) -> Iterator[str]:
    least, most = int(schema.get("minLength", 0)), int(schema.get("maxLength", _LONGEST))
    if least > _LONGEST:
        return
    kind = str(schema.get("format"))
    # For a form's time, week or colour, Chrome gives a pattern as the format.
    plain = (kind.startswith("^") and text_matching(kind, 0)) or _FORMATS.get(kind, "example")
    yield plain.ljust(least, "x")[:most]
    if "pattern" in schema:
        for length in (max(least, 1), least + 1, 0):
            if (text := text_matching(schema["pattern"], length)) is not None:
                yield from (text, text.ljust(least, "x"))
    for number in range(2, _MOST_ITEMS):
        yield f"{number}{plain}".ljust(least, "x")[:most]


def _numbers(schema: Json, *, whole: bool) -> Iterator[Json]:
    def exact(*keys: str) -> list[Fraction]:
        return [Fraction(str(schema[key])) for key in keys if type(schema.get(key)) in (int, float)]

    lows, highs = exact("minimum", "exclusiveMinimum"), exact("maximum", "exclusiveMaximum")
    start = max(lows, default=min([Fraction(1), *highs]))
    steps = exact("multipleOf") or [Fraction(1)]
    first = math.ceil(start / steps[0])
    values = [(first + offset) * steps[0] for offset in (0, 1, -1, -2, *range(2, _MOST_ITEMS))]
    if lows and highs and not whole:
        values.append((max(lows) + min(highs)) / 2)
    return (int(value) if value.denominator == 1 else float(value) for value in values)
