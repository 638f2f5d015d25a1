"""The GraphQL operation that a request asks for."""

import functools
import re
from typing import Any, NamedTuple

from replay.cassette.records import Json

# Spares the parser's import for a `query` that is only a search term.
_GRAPHQL_START = re.compile(r"[\s,\ufeff]*(?:[#{]|(?:query|mutation|subscription|fragment)\b)")


class Operation(NamedTuple):
    name: str
    type: str | None  # None for a persisted operation, whose text only the server has
    fields: tuple[str, ...] = ()  # those at its root, such as `refund`
    has_literals: bool = False  # their arguments hold values, and not only variables


def operation_in(entry: Json) -> Operation | None:
    if not isinstance(entry, dict):
        return None
    name, query = entry.get("operationName"), entry.get("query")
    name = name if isinstance(name, str) else ""
    defined = _defined_in(query) if isinstance(query, str) and _GRAPHQL_START.match(query) else []
    chosen = [operation for operation in defined if name in ("", operation.name)]
    if len(chosen) == 1:
        return chosen[0]
    return Operation(name, None) if name else None


@functools.lru_cache(maxsize=256)
def _defined_in(document: str) -> list[Operation]:
    from graphql import GraphQLError, OperationDefinitionNode, parse

    try:
        definitions = parse(document, no_location=True).definitions
        return [_summary(node) for node in definitions if isinstance(node, OperationDefinitionNode)]
    except (GraphQLError, RecursionError):
        return []


def _summary(node: Any) -> Operation:
    fields = [each for each in node.selection_set.selections if each.kind == "field"]
    return Operation(
        node.name.value if node.name else "",
        node.operation.value,
        tuple(field.name.value for field in fields),
        any(_has_literal(argument.value) for field in fields for argument in field.arguments or ()),
    )


def _has_literal(value: Any) -> bool:
    if value.kind == "object_value":
        return any(_has_literal(field.value) for field in value.fields)
    return any(map(_has_literal, value.values)) if value.kind == "list_value" else value.kind != "variable"
