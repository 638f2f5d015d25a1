"""Whether the browser got to the site, or only to an error page: its own, or the server's."""

from replay.cassette.reader import Cassette
from replay.cassette.records import Navigated, RequestSent, ResponseReceived, ToolAdded
from replay.text.urls import origin_of


def reached_a_site(cassette: Cassette) -> bool:
    return bool(cassette.of_kind(ToolAdded)) or any(
        not (page.failed or page.parent or page.same_document or page.url.startswith("about:"))
        and error_status(page, cassette) is None
        for page in cassette.of_kind(Navigated)
    )


def error_status(page: Navigated, cassette: Cassette) -> int | None:
    """The status of a document that the server sent as an error."""
    requests, url = cassette.of_kind(RequestSent), page.url.partition("#")[0]
    statuses = {reply.request: reply.status for reply in cassette.of_kind(ResponseReceived)}
    loads = (
        statuses[sent.number]
        for sent in reversed(requests)
        if sent.type == "Document"
        and sent.at <= page.at
        and sent.number in statuses
        and sent.frame in (page.frame, "")
        and sent.url.partition("#")[0] == url
    )
    if (status := next(loads, 0)) < 400:
        return None
    # Static hosts serve an application's deep links as their 404 page, which then fetches its data.
    runs = status == 404 and any(
        sent.type in ("Fetch", "XHR")
        and sent.method == "GET"
        and sent.at > page.at
        and sent.tab == page.tab
        and origin_of(sent.url) == origin_of(url)
        and 200 <= statuses.get(sent.number, 0) < 400
        for sent in requests
    )
    return None if runs else status
