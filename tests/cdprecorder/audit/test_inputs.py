import pytest

from replay.tool_inputs.from_schema import NoInput, checked, made_from

DEFINITIONS = {
    "code": {"type": "string", "pattern": "^[A-Z]{3}$"},
    "tree": {"type": "object", "properties": {"kids": {"items": {"$ref": "#/$defs/tree"}}}},
    "loop": {"type": "object", "properties": {"next": {"$ref": "#/$defs/loop"}}, "required": ["next"]},
}


def holding(schema):
    return {"type": "object", "properties": {"x": schema}, "required": ["x"], "$defs": DEFINITIONS}


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"type": "string", "format": "date"}, "2030-01-01"),
        ({"type": "string", "format": "^([01][0-9]|2[0-3]):[0-5][0-9]$"}, "00:00"),
        ({"type": "string", "minLength": 9}, "examplexx"),
        ({"$ref": "#/$defs/code"}, "AAA"),
        ({"$ref": "#/$defs/tree"}, {}),
        ({"type": "integer", "exclusiveMinimum": 10, "multipleOf": 5}, 15),
        ({"type": "integer", "exclusiveMaximum": 0}, -1),
        ({"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}, 0.5),
        ({"type": "integer", "minimum": 3, "default": 0}, 3),
        ({"type": ["null", "boolean"]}, False),
        ({"type": "array", "items": {"enum": ["a", "b"]}, "minItems": 2, "uniqueItems": True}, ["a", "b"]),
        ({"allOf": [{"$ref": "#/$defs/code"}, {"minLength": 3}]}, "AAA"),
        ({"oneOf": [{"type": "string", "minLength": 2, "maxLength": 1}, {"const": 7}]}, 7),
    ],
)
def test_an_input_fits_its_schema(schema, value):
    assert made_from(holding(schema)) == {"x": value}


@pytest.mark.parametrize(
    "schema", [False, {"$ref": "#/$defs/loop"}, {"$ref": "#/nowhere"}, {"type": "text"}, {"minLength": 10**9}]
)
def test_a_schema_that_nothing_fits_is_refused(schema):
    with pytest.raises(NoInput):
        made_from(holding(schema))


def test_the_contracts_input_is_checked_without_being_quoted():
    assert checked(None, None) == made_from(None) == {}
    with pytest.raises(NoInput, match=r"input\.x breaks `pattern`$"):
        checked({"x": "private"}, holding({"$ref": "#/$defs/code"}))
