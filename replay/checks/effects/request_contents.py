"""What a request carried: its body, and the GraphQL operations in it."""

import functools
import re
from functools import cached_property
from typing import NamedTuple
from urllib.parse import parse_qsl

from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Json
from replay.checks.matcher import is_constraint, matches
from replay.checks.truth import Truth
from replay.json_text import parsed
from replay.trial.effects import READ_METHODS
from replay.trial.requests import Request, header
from replay.trial.trial import Trial

# Spares the parser's import for a `query` that is only a search term.
_GRAPHQL_START = re.compile(r"[\s,\ufeff]*(?:[#{]|(?:query|mutation|subscription|fragment)\b)")


class Operation(NamedTuple):
    name: str
    type: str | None  # None for a persisted operation, whose text only the server has


class RequestContents:
    def __init__(self, request: Request, trial: Trial) -> None:
        self._request, self._trial = request, trial

    @cached_property
    def text(self) -> str | None:
        """Empty if the request had no body. None if its body is not in the cassette."""
        request = self._request
        if (data := self._trial.body(request.body)) is not None:
            return data.decode(errors="replace")
        if request.method in READ_METHODS:
            return ""
        gaps = self._trial.gaps("bodies", start=request.sent.at)
        lost = request.body is not None or any(gap.request in (None, request.sent.number) for gap in gaps)
        return None if lost else ""

    @cached_property
    def _mime(self) -> str:
        return header(self._request.headers, "content-type").lower()

    @cached_property
    def value(self) -> Json:
        """The body as JSON, else as a form's fields, else as text."""
        if (value := parsed(self.text)) is not self.text:
            return value
        if self._mime.startswith("application/x-www-form-urlencoded"):
            return dict(parse_qsl(self.text, keep_blank_values=True))
        return self.text

    def body_matches(self, expected: Json) -> Truth:
        if self.text is None:
            return None
        if isinstance(expected, str) or (
            is_constraint(expected) and expected.keys() & {"$contains", "$pattern"}
        ):
            return matches(expected, self.text)
        return None if self._mime.startswith("multipart/") else matches(expected, self.value)

    @cached_property
    def operations(self) -> list[Operation] | None:
        """Empty if this is not GraphQL. None if it may be, and cannot be read."""
        payload: Json
        if self._request.method in READ_METHODS:
            payload = dict(parse_qsl(self._request.url.partition("?")[2]))
        else:
            payload = {"query": self.text} if self._mime.startswith("application/graphql") else self.value
        found = [_operation(entry) for entry in (payload if isinstance(payload, list) else [payload])]
        if any(found):
            return [operation or Operation("", None) for operation in found]
        hidden = self.text is None or is_redacted(self.text) or is_redacted(self._request.url)
        return None if hidden and re.search("graphql|gql", self._request.url, re.IGNORECASE) else []


def _operation(entry: Json) -> Operation | None:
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
    except (GraphQLError, RecursionError):
        return []
    return [
        Operation(node.name.value if node.name else "", node.operation.value)
        for node in definitions
        if isinstance(node, OperationDefinitionNode)
    ]
