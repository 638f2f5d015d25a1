"""What a request carried: its body, and the GraphQL operations in it."""

import copy
import re
from functools import cached_property
from typing import Protocol, Self
from urllib.parse import unquote

from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Gap, Json, Subject
from replay.text.json_text import parsed
from replay.trial.form_fields import Fields, multipart_fields, urlencoded_fields
from replay.trial.operations import Operation, operation_in
from replay.trial.readable import as_text, file_contents, multipart_text
from replay.trial.requests import READ_METHODS, Request, header

_GRAPHQL_ADDRESS = re.compile("graphql|gql", re.IGNORECASE)


class _HasBodies(Protocol):
    def body(self, number: int | None) -> bytes | None: ...

    def gaps(self, *subjects: Subject, start: float = 0) -> list[Gap]: ...


class RequestContents:
    def __init__(self, request: Request, trial: _HasBodies) -> None:
        self._request, self._trial = request, trial

    @cached_property
    def text(self) -> str | None:
        """Empty if the request had no body. None if its body is not in the cassette, compressed, or not text."""
        request = self._request
        if (data := self._trial.body(request.body)) is not None:
            if header(request.headers, "content-encoding").strip().lower() not in ("", "identity"):
                return None
            if self.is_multipart:
                return multipart_text(data, header(request.headers, "content-type"))
            return as_text(data)
        if request.method in READ_METHODS:
            return ""
        gaps = (gap for gap in self._trial.gaps("bodies", start=request.sent.at) if not gap.in_response)
        lost = request.body is not None or any(gap.request in (None, request.sent.number) for gap in gaps)
        return None if lost else ""

    @cached_property
    def _mime(self) -> str:
        return header(self._request.headers, "content-type").lower()

    @property
    def is_multipart(self) -> bool:
        return self._mime.startswith("multipart/")

    @cached_property
    def fields(self) -> Fields | None:
        """None unless it is a form that can be read."""
        if self.text and self.is_multipart:
            return multipart_fields(self.text.encode(), header(self._request.headers, "content-type"))
        # Some clients send JSON under a form's type.
        if self._mime.startswith("application/x-www-form-urlencoded") and parsed(self.text) is self.text:
            return None if self.text is None else urlencoded_fields(self.text)
        return None

    @cached_property
    def files(self) -> list[bytes]:
        """The contents of those that it uploads. One that is missing is empty."""
        data = self._trial.body(self._request.body) if self.is_multipart else None
        return file_contents(data, header(self._request.headers, "content-type")) if data else []

    @cached_property
    def value(self) -> Json:
        """The body as a form's fields, else as JSON, else as text."""
        return parsed(self.text) if self.fields is None else self.fields

    def with_value(self, value: Json) -> Self:
        """As if it had these fields. Its text stays."""
        other = copy.copy(self)
        other.value, other.fields = value, self.fields and value
        return other

    @cached_property
    def operations(self) -> list[Operation] | None:
        """Empty if this is not GraphQL. None if it may be, and cannot be read."""
        payload: Json
        if self._request.method in READ_METHODS:
            query = self._request.url.partition("?")[2]
            payload = urlencoded_fields(query) if _may_name_an_operation(unquote(query)) else None
        elif self._mime.startswith("application/graphql"):
            payload = {"query": self.text}
        elif not _may_name_an_operation(self.text or ""):
            payload = None  # spares parsing it
        elif self.is_multipart:  # as files are uploaded to a GraphQL server
            payload = parsed((self.fields or {}).get("operations"))
        else:
            payload = self.value
        found = list(map(operation_in, payload if isinstance(payload, list) else [payload]))
        if any(found):
            return [operation or Operation("", None) for operation in found]
        if not _GRAPHQL_ADDRESS.search(url := self._request.url):
            return []
        return None if self.text is None or is_redacted(self.text) or is_redacted(url) else []


def _may_name_an_operation(text: str) -> bool:
    return "query" in text or "operationName" in text
