"""What a page got for a request, where the browser's cache had a part in it."""

from collections import defaultdict
from typing import NamedTuple

from replay.cassette.records import Headers
from replay.trial.requests import Request, header
from replay.trial.trial import Trial

_NOT_MODIFIED = 304
_CONDITIONS = ("if-none-match", "if-modified-since")


class Response(NamedTuple):
    status: int
    headers: Headers
    body: bytes | None


class Responses:
    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._whole: dict[str, list[Request]] = defaultdict(list)
        for request in trial.requests:
            if (
                (request.method, request.status) == ("GET", 200)
                and request.response_body
                and not request.error
            ):
                self._whole[request.url].append(request)

    def seen_by_the_page(self, request: Request) -> Response:
        """A 304 is the response that it confirmed, unless the page's own script set the condition."""
        body, headers = self._trial.response_body(request), request.decoded_response_headers
        by_script = request.sent.type in ("Fetch", "XHR")
        is_conditional = by_script and any(header(request.sent.headers, name) for name in _CONDITIONS)
        if request.status != _NOT_MODIFIED or is_conditional:
            return Response(request.status or 0, headers, body)
        earlier = [each for each in self._whole.get(request.url, ()) if each.sent.at <= request.sent.at]
        if earlier:
            names = {name.lower() for name, _ in headers}
            kept = [each for each in earlier[-1].decoded_response_headers if each[0].lower() not in names]
            return Response(200, kept + headers, self._trial.response_body(earlier[-1]))
        if body:  # it was cached before the recording began
            typed = [] if header(headers, "content-type") else [("Content-Type", request.mime)]
            return Response(200, typed + headers, body)
        return Response(_NOT_MODIFIED, headers, body)
