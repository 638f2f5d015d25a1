"""A tool's input schema, in a form that every provider takes."""

import json

from replay.cassette.records import Json
from replay.models.wire_format import Object

_COMBINATORS = ("allOf", "anyOf", "oneOf")
_REFUSED_AT_THE_TOP = (*_COMBINATORS, "not", "enum", "$ref")
_DEEPEST = 8  # a reference may lead back to itself


def offered_schema(schema: Json) -> Object:
    """One plain object that allows all that `schema` does. What it cannot say goes into its description."""
    schema = schema if isinstance(schema, dict) else {}
    plain: Object = {"type": "object", "properties": {}} | schema | {"type": "object"}
    if refused := {name: plain.pop(name) for name in _REFUSED_AT_THE_TOP if name in plain}:
        plain["properties"], required = _fields(schema, schema, _DEEPEST)
        plain |= {"required": required} if required else {}
        rule = f"The input must also fit this schema: {json.dumps(refused, ensure_ascii=False)}"
        plain["description"] = f"{plain.get('description', '')} {rule}".lstrip()
    return plain


def _fields(schema: Json, root: Object, depth: int) -> tuple[Object, list[str]]:
    """The properties of any branch, and those that are required whichever is taken."""
    if not isinstance(schema, dict) or not depth:
        return {}, []
    own = schema.get("properties")
    properties = dict(own) if isinstance(own, dict) else {}
    required = [name for name in _list(schema.get("required")) if isinstance(name, str)]
    # Each group is a choice, which for `allOf` and `$ref` is among one.
    groups = [[each] for each in (*_list(schema.get("allOf")), _referred(schema.get("$ref"), root)) if each]
    for group in filter(None, (*groups, _list(schema.get("anyOf")), _list(schema.get("oneOf")))):
        branches = [_fields(each, root, depth - 1) for each in group]
        for name in dict.fromkeys(name for fields, _ in branches for name in fields):
            forms = list(
                {repr(fields[name]): fields[name] for fields, _ in branches if name in fields}.values()
            )
            properties.setdefault(name, forms[0] if len(forms) == 1 else {"anyOf": forms})
        required += [name for name in branches[0][1] if all(name in names for _, names in branches)]
    return properties, list(dict.fromkeys(required))


def _list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []


def _referred(reference: Json, root: Json) -> Json:
    if not isinstance(reference, str) or not reference.startswith("#/"):
        return None
    for name in reference.split("/")[1:]:
        root = root.get(name) if isinstance(root, dict) else None
    return root
