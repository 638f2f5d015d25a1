"""The arguments that a tool's JSON Schema calls passwords."""

from collections.abc import Iterator

from replay.cassette.records import Json

_CHOICES = ("anyOf", "oneOf", "allOf")
_MEMBERS = ("items", "additionalProperties")


def password_properties(schema: Json) -> set[str]:
    """Their names, at any depth."""
    parts = list(_objects_in(schema))
    defined = {
        name: inner for part in parts for key in ("$defs", "definitions") for name, inner in _under(part, key)
    }
    return {
        name for part in parts for name, inner in _under(part, "properties") if _is_password(inner, defined)
    }


def _objects_in(schema: Json) -> Iterator[dict[str, Json]]:
    parts = [schema]
    for part in parts:
        if isinstance(part, dict):
            parts += part.values()
            yield part
        elif isinstance(part, list):
            parts += part


def _under(part: dict[str, Json], key: str) -> list[tuple[str, Json]]:
    return list(part[key].items()) if isinstance(part.get(key), dict) else []


def _is_password(schema: Json, defined: dict[str, Json]) -> bool:
    parts, followed = [schema], set()
    for part in (part for part in parts if isinstance(part, dict)):
        if part.get("format") == "password":
            return True
        parts += (part.get(key) for key in _MEMBERS)
        parts += (each for key in _CHOICES if isinstance(part.get(key), list) for each in part[key])
        if (name := str(part.get("$ref")).rpartition("/")[2]) not in followed:
            followed.add(name)
            parts.append(defined.get(name))
    return False
