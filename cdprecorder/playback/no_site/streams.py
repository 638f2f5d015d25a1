"""Responses that came in parts, broke off or never ended."""

import asyncio
import re
from collections.abc import Iterator

from aiohttp import web

from cdprecorder.playback.no_site.dead_end import hang_up
from cdprecorder.playback.no_site.fresh_ids import FreshIds
from cdprecorder.playback.no_site.order import Order
from replay.trial.requests import Request

ABORTED = "net::ERR_ABORTED"  # by the page, which will do so again
_EVENT = re.compile(rb".*?(?:\r\n\r\n|\n\n|\r\r)|.+", re.DOTALL)
_DATA = re.compile(rb"(?:^|[\r\n])data\b")
_STREAMED = ("text/event-stream", "application/x-ndjson")


def broke(request: Request) -> bool:
    return request.error not in (None, ABORTED)


def is_a_stream(request: Request) -> bool:
    return bool(request.status) and (request.mime in _STREAMED or (broke(request) and not request.blocked))


def _parts(request: Request, body: bytes) -> Iterator[tuple[float, bytes]]:
    """Only an event source's events have times of their own."""
    at, times = request.responded or request.sent.at, (message.at for message in request.messages)
    for part in _EVENT.findall(body) if request.messages else [body]:
        at = next(times, at) if _DATA.search(part) else at
        yield at, part


async def serve_stream(
    asked: web.BaseRequest, request: Request, body: bytes, order: Order, ids: FreshIds
) -> web.StreamResponse:
    headers = [
        (name, line)
        for name, value in request.decoded_response_headers
        for line in value.splitlines()
        if not name.startswith(":")
    ]
    response = web.StreamResponse(status=request.status or 200, headers=headers)
    response.force_close()
    await response.prepare(asked)
    for at, part in _parts(request, body):
        await (order.message_due(at) if request.messages else order.response_due(request.sent.at, at))
        await response.write(ids.carry(part))
    if not request.ended or request.error == ABORTED:
        await asyncio.Event().wait()
    await order.response_due(request.sent.at, request.ended or 0)
    if broke(request):
        hang_up(asked)
    return response
