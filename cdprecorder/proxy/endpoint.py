"""The HTTP server that agents connect to."""

import logging
import uuid
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, nullcontext
from typing import Self

import aiohttp
from aiohttp import hdrs, web

from cdprecorder.browser.connection import open_socket
from cdprecorder.plumbing.local_server import local_server
from cdprecorder.proxy.access import Route, authorise, is_allowed, is_loopback, refuse_web_pages
from cdprecorder.proxy.discovery import Discovery
from cdprecorder.proxy.link import ClientSocket, Link
from cdprecorder.proxy.model_tap.tap import TAP_PATH, ModelTap
from cdprecorder.proxy.notes import MAX_NOTE_BYTES, read_note
from cdprecorder.proxy.recording_router import RecordingRouter
from replay.errors import CdprecorderError, InputError
from replay.text.terminal import one_line

# Chrome takes 100 MiB; a longer message reaches it, and it answers as it would without us.
_MAX_MESSAGE_BYTES = 256 << 20
_MOST_REFUSALS_TOLD = 10

logger = logging.getLogger("cdprecorder")


class Endpoint:
    def __init__(
        self,
        router: RecordingRouter,
        http: aiohttp.ClientSession,
        token: str | None,
        tap: ModelTap | None,
        origins: Collection[str],
    ) -> None:
        self._origins = origins
        self._refused: set[str] = set()
        self._router, self._token, self._tap = router, token, tap
        self._browser_path = f"/devtools/browser/{uuid.uuid4()}"
        self._discovery = Discovery(router, http, self._browser_path)
        self.address = ""  # host, port and the token's prefix

    @classmethod
    @asynccontextmanager
    async def open(
        cls,
        router: RecordingRouter,
        host: str = "127.0.0.1",
        port: int = 0,
        token: str | None = None,
        *,
        model_tap: bool = True,
        allowed_origins: Collection[str] = (),
    ) -> AsyncIterator[Self]:
        if not (token or is_loopback(host)):
            raise InputError(f"anyone who reaches {host} could drive the browser; set --token to bind there")
        async with (
            aiohttp.ClientSession() as http,
            ModelTap.open(router) if model_tap else nullcontext() as tap,
        ):
            endpoint = cls(router, http, token, tap, allowed_origins)
            async with local_server(endpoint._handle, host, port, decompress=False) as origin:
                endpoint.address = origin.removeprefix("http://") + (f"/token/{token}" if token else "")
                yield endpoint

    def environment(self, client: str | None = None) -> dict[str, str]:
        """The variables by which an agent finds us."""
        address = f"{self.address}/clients/{client}" if client else self.address
        return {
            "CDP_URL": f"http://{address}",
            "CDP_WS_URL": f"ws://{address}{self._browser_path}",
            "CDPRECORDER_NOTES_URL": f"http://{address}/notes",
            **(self._tap.environment(address) if self._tap else {}),
        }

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        route = authorise(request, self._token)
        if self._tap and route.path.startswith(TAP_PATH):
            self._check_origin(request)
            # A page's GET need not have an `Origin`.
            if "Sec-Fetch-Site" in request.headers and not is_allowed(request, self._origins):
                raise web.HTTPForbidden(text="Requests from browsers are refused.\n")
            return await self._tap.answer(request, route)
        try:
            if request.headers.get(hdrs.UPGRADE, "").lower() == "websocket":
                return await self._relay(request, route)
            if route.path.rstrip("/") == "/notes":
                return await self._take_note(request, route)
            return await self._discovery.answer(request, route)
        except InputError as error:
            return web.Response(status=400, text=f"{error}\n")
        except aiohttp.WSServerHandshakeError as refusal:
            return web.Response(status=refusal.status, text="The browser has no such target.\n")
        except (CdprecorderError, aiohttp.ClientError) as error:
            return web.Response(status=502, text=f"The browser does not answer: {error}\n")

    def _check_origin(self, request: web.BaseRequest) -> None:
        if is_allowed(request, self._origins):
            return
        try:
            refuse_web_pages(request)
        except web.HTTPForbidden:
            origin = one_line(request.headers[hdrs.ORIGIN], 120)
            if origin not in self._refused and len(self._refused) < _MOST_REFUSALS_TOLD:
                self._refused.add(origin)
                logger.warning(
                    "refused a connection from %s, since a page or an extension must not drive the browser;"
                    " if it is your agent, name it with --allow-origin",
                    origin,
                )
            raise

    async def _relay(self, request: web.BaseRequest, route: Route) -> web.StreamResponse:
        self._check_origin(request)
        page = (
            route.path.removeprefix("/devtools/page/") if route.path.startswith("/devtools/page/") else None
        )
        # Behind a name or a token the id may be left out, so that the address can go in a configuration file.
        if not (
            page or route.path == self._browser_path or (route.prefix and route.path == "/devtools/browser")
        ):
            raise web.HTTPNotFound
        recording = await self._router.admit(route.client, page)
        socket_url = recording.observer.browser.socket_url
        try:
            async with open_socket(socket_url.with_path(route.path) if page else socket_url) as browser:
                client: ClientSocket = web.WebSocketResponse(
                    max_msg_size=_MAX_MESSAGE_BYTES, compress=False, decode_text=False, timeout=1
                )
                await client.prepare(request)
                recording.client_connected(request.headers.get(hdrs.USER_AGENT, ""))
                await Link(client, browser, recording, page).run()
                return client
        finally:
            self._router.left(recording)

    async def _take_note(self, request: web.BaseRequest, route: Route) -> web.Response:
        self._check_origin(request)
        if request.method != "POST":
            raise web.HTTPMethodNotAllowed(request.method, ["POST"])
        body = await request.clone(client_max_size=MAX_NOTE_BYTES).read()
        await self._router.note(route.client, read_note(body))
        return web.Response(status=204)
