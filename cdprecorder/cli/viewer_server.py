"""Serves viewer pages on loopback, to the holder of the printed address only."""

import asyncio
import secrets
from collections.abc import Callable, Mapping

from aiohttp import web

from cdprecorder.plumbing.local_server import local_server
from cdprecorder.proxy.access import authorise, refuse_web_pages
from replay.errors import CdprecorderError

_HEADERS = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer", "X-Frame-Options": "DENY"}


async def serve_pages(pages: Mapping[str, Callable[[], str]], ready: Callable[[str], None]) -> None:
    """Each page is made when it is asked for. Runs until it is cancelled."""
    token = secrets.token_urlsafe(12)  # other users of this machine can reach loopback too

    async def handle(request: web.BaseRequest) -> web.Response:
        authorise(request, None)  # the rule on `Host`, which a token alone would lift
        refuse_web_pages(request)
        make = pages.get(authorise(request, token).path.removeprefix("/"))
        if make is None:
            raise web.HTTPNotFound
        try:
            return web.Response(text=make(), content_type="text/html", headers=_HEADERS)
        except CdprecorderError as error:
            raise web.HTTPGone(text=ascii(str(error))) from None

    async with local_server(handle) as origin:
        ready(f"{origin}/token/{token}/")
        await asyncio.Event().wait()
