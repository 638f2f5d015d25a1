"""Requests, each put together from its records."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, get_args

from replay.cassette.records import (
    Headers,
    RequestDetailed,
    RequestEnded,
    RequestSent,
    RequestWithheld,
    ResponseReceived,
    SocketMessage,
)

READ_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})
_FRAMING = frozenset({"content-encoding", "content-length", "transfer-encoding"})
_Sequel = RequestDetailed | ResponseReceived | RequestEnded | SocketMessage | RequestWithheld
_SEQUELS = frozenset(get_args(_Sequel))  # quicker than `isinstance`, for which most records are misses


@dataclass(slots=True, eq=False)
class Request:
    """One hop of a request. Read a body with `Trial.body`."""

    sent: RequestSent
    headers: Headers
    body: int | None = None
    status: int | None = None
    responded: float | None = None
    mime: str = ""
    response_headers: Headers = field(default_factory=list)
    response_body: int | None = None
    ended: float | None = None  # None if it never finished
    error: str | None = None
    blocked: bool = False
    withheld: bool = False  # the agent or a service worker answered it, so the site never got it
    messages: list[SocketMessage] = field(default_factory=list)

    @property
    def id(self) -> str:
        return self.sent.id

    @property
    def method(self) -> str:
        return self.sent.method

    @property
    def url(self) -> str:
        return self.sent.url

    @property
    def network_error(self) -> str | None:
        """Chrome calls a reply aborted if it has no body, or the page does not read it. That is no error."""
        return None if self.status and self.error == "net::ERR_ABORTED" else self.error

    @property
    def decoded_response_headers(self) -> Headers:
        """Those that still hold of the stored body, which is decompressed and may be redacted."""
        return [(name, value) for name, value in self.response_headers if name.lower() not in _FRAMING]


def header(headers: Headers, name: str) -> str:
    """Empty if there is none. `name` is in lower case."""
    return next((value for key, value in headers if key.lower() == name), "")


def header_names(headers: Headers) -> set[str]:
    """In lower case."""
    return {name.lower() for name, _ in headers}


def _merged(known: Headers, more: Headers) -> Headers:
    if not (known and more):
        return known + more
    names = header_names(more)
    return [header for header in known if header[0].lower() not in names] + more


def read_requests(records: Iterable[Any]) -> list[Request]:
    requests: dict[int, Request] = {}
    for record in records:
        if type(record) is RequestSent:
            requests[record.number] = Request(record, record.headers)
        elif type(record) in _SEQUELS and (request := requests.get(record.request)):
            _extend(request, record)
    return list(requests.values())


def _extend(request: Request, record: _Sequel) -> None:
    if isinstance(record, ResponseReceived):
        # The wire's headers come without a type, and say 304 where the page saw 200.
        if record.mime or request.status is None:
            request.status = record.status
        request.responded = request.responded or record.at
        request.mime = record.mime or request.mime
        request.response_headers = _merged(request.response_headers, record.headers)
    elif isinstance(record, RequestDetailed):
        request.headers = _merged(request.headers, record.headers)
        request.body = record.body or request.body
    elif isinstance(record, RequestEnded):
        request.ended = None if record.unfinished else record.at
        request.response_body, request.error, request.blocked = record.body, record.error, record.blocked
    elif isinstance(record, SocketMessage):
        request.messages.append(record)
    else:
        request.withheld = True
