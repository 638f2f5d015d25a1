"""Requests, each put together from its records."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from replay.cassette.records import (
    Headers,
    Record,
    RequestDetailed,
    RequestEnded,
    RequestSent,
    RequestWithheld,
    ResponseReceived,
    SocketMessage,
)

_FRAMING = frozenset({"content-encoding", "content-length", "transfer-encoding"})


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


def _merged(known: Headers, more: Headers) -> Headers:
    names = {name.lower() for name, _ in more}
    return [header for header in known if header[0].lower() not in names] + more


def read_requests(records: Iterable[Record]) -> list[Request]:
    requests: dict[int, Request] = {}
    for record in records:
        if isinstance(record, RequestSent):
            requests[record.number] = Request(record, record.headers)
        elif isinstance(record, RequestWithheld) and record.request in requests:
            requests[record.request].withheld = True
        elif isinstance(record, RequestDetailed | ResponseReceived | RequestEnded | SocketMessage) and (
            request := requests.get(record.request)
        ):
            _extend(request, record)
    return list(requests.values())


def _extend(
    request: Request, record: RequestDetailed | ResponseReceived | RequestEnded | SocketMessage
) -> None:
    match record:
        case RequestDetailed():
            request.headers = _merged(request.headers, record.headers)
            request.body = record.body or request.body
        case ResponseReceived():
            # The wire's headers come without a type, and say 304 where the page saw 200.
            if record.mime or request.status is None:
                request.status = record.status
            request.responded = request.responded or record.at
            request.mime = record.mime or request.mime
            request.response_headers = _merged(request.response_headers, record.headers)
        case RequestEnded():
            request.ended = None if record.unfinished else record.at
            request.response_body, request.error, request.blocked = record.body, record.error, record.blocked
        case SocketMessage():
            request.messages.append(record)
