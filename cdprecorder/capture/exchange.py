"""What is known of one request so far, and the records of its headers."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from cdprecorder.capture.target import Target
from cdprecorder.plumbing.cdp import Params
from replay.cassette.records import Headers, Record, RequestDetailed, ResponseReceived, Stack
from replay.trial.requests import READ_METHODS


@dataclass
class Exchange:
    """A request with its redirects, which share one id in Chrome."""

    target: Target
    last_heard: float
    sent: float = 0.0
    is_the_pages_habit: bool = False  # it asked for that address before the first step too
    hops: list[int] = field(default_factory=list)
    wire_requests: list[Params | None] = field(default_factory=list)
    wire_responses: list[Params | None] = field(default_factory=list)
    method: str = ""
    url: str = ""
    type: str = ""
    bodiless: bool = False
    mime: str | None = None  # None until the response
    charset: str = ""
    from_memory: bool = False  # the page's own cache answered
    received_at: float | None = None  # by the network; a cache gives the time of the response that it kept
    from_disk: bool = False  # the browser's cache answered
    from_worker: bool = False  # a service worker did
    twin: "Exchange | None" = field(
        default=None, repr=False, compare=False
    )  # on a service worker's other side
    status: int | None = None
    size: int = 0
    trace: Params | None = None
    stack: Stack | None = None
    streamed: bytearray | None = None

    @property
    def is_a_write_that_a_worker_answered(self) -> bool:
        """By itself. If it sent the site something too, that is a request of its own."""
        relayed = self.twin is not None and self.twin.status in (None, self.status)
        return self.from_worker and self.method not in READ_METHODS and not relayed

    def skip_wire_headers(self) -> None:
        """The latest hop never went over the wire, as with a redirect from the cache."""
        self.wire_requests.insert(len(self.hops) - 1, None)
        self.wire_responses.insert(len(self.hops) - 1, None)

    def take_wire_headers(self) -> Iterator[Record]:
        """The headers as they really went, cookies included, can come before or after their hop."""
        for hop, number in enumerate(self.hops):
            if hop < len(self.wire_requests) and (wire := self.wire_requests[hop]):
                self.wire_requests[hop] = None
                yield RequestDetailed(request=number, headers=header_list(wire["headers"]))
            if hop < len(self.wire_responses) and (wire := self.wire_responses[hop]):
                self.wire_responses[hop] = None
                yield response_record(number, {"status": wire["statusCode"], "headers": wire["headers"]})


def header_list(headers: Params | None) -> Headers:
    """Chrome joins the values of a repeated header with line breaks."""
    return [(name, value) for name, values in (headers or {}).items() for value in str(values).split("\n")]


def response_record(request: int, response: Params) -> ResponseReceived:
    headers, mime = header_list(response.get("headers")), response.get("mimeType", "")
    return ResponseReceived(request=request, status=response["status"], headers=headers, mime=mime)
