"""The model tap: forwards an agent's model calls as they are, and hands a copy to its recording."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Self
from urllib.parse import unquote

import aiohttp
from aiohttp import hdrs, web
from yarl import URL

from cdprecorder.proxy.access import Route
from cdprecorder.proxy.model_tap.exchange import ModelExchange
from cdprecorder.proxy.model_tap.reuse import reused_reply
from cdprecorder.proxy.model_tap.upstreams import Upstream, proxy_exemption, read_upstreams
from cdprecorder.proxy.recording_router import RecordingRouter
from replay.models.formats import reader_of
from replay.models.wire_format import RequestHead, Writer

TAP_PATH = "/model/"

_READS = ("GET", "HEAD", "OPTIONS")
# No model speaks at these. Any other request that the tap cannot read leaves a gap.
_HARMLESS = (
    "/embeddings", "/embed", ":embedContent", ":batchEmbedContents", "/rerank", "/moderations", "/files",
    "/count_tokens", "/input_tokens", ":countTokens", ":computeTokens", "/tokenize", "/detokenize", "/api/show",
)  # fmt: skip


class ModelTap:
    def __init__(
        self, router: RecordingRouter, http: aiohttp.ClientSession, upstreams: dict[str, Upstream]
    ) -> None:
        self._router, self._http, self._upstreams = router, http, upstreams

    @classmethod
    @asynccontextmanager
    async def open(cls, router: RecordingRouter) -> AsyncIterator[Self]:
        upstreams = read_upstreams()
        async with aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),  # none: how long to wait is for the agent to say
            auto_decompress=False,
            skip_auto_headers=[hdrs.ACCEPT, hdrs.ACCEPT_ENCODING, hdrs.CONTENT_TYPE, hdrs.USER_AGENT],
        ) as http:
            yield cls(router, http, upstreams)

    def environment(self, address: str) -> dict[str, str]:
        """Each URL ends as the upstream's does, because clients look for endings such as `/v1`."""
        return proxy_exemption(URL(f"http://{address}").host or "") | {
            upstream.variable: f"http://{address}{TAP_PATH}{name}{upstream.base_path}"
            for name, upstream in self._upstreams.items()
        }

    async def answer(self, request: web.BaseRequest, route: Route) -> web.StreamResponse:
        if not request.rel_url.raw_path.startswith(route.prefix):  # anywhere else it would be forwarded
            raise web.HTTPUnauthorized(text="The model tap needs the token in its path.\n")
        name, slash, rest = route.path.removeprefix(TAP_PATH).partition("/")
        upstream, path = self._upstreams.get(name), slash + rest
        if not (upstream and upstream.holds(path)):
            raise web.HTTPNotFound(text="The model tap forwards only to its upstreams' base URLs.\n")
        wire = reader_of(
            RequestHead(request.method, unquote(path).rstrip("/"), request.query, request.headers)
        )
        if upstream.is_the_vendors and isinstance(wire, Writer) and path == upstream.base_path + wire.path:
            # Clients disagree on whether the variable ends in `/v1`, and add it to the vendor's URL alone.
            path = wire.request_path(upstream.base_path)
        exchange = ModelExchange(request, upstream, path, tap_prefix=f"{route.prefix}{TAP_PATH}{name}")

        speakers = await self._router.speakers(route.client)
        conversations = [recording.capture.conversation for recording in speakers if recording.capture]
        for recording in speakers:
            headers = [*request.headers.items(), *upstream.headers.items()]
            recording.redactor.learn(headers=headers, value=str(exchange.url))
        for conversation in conversations:
            if (reused := await reused_reply(request, exchange, conversation, wire)) is not None:
                return reused
        if wire:
            if len(speakers) == 1 and conversations:
                exchange.record(conversations[0], wire)
            else:
                for conversation in conversations:
                    conversation.missed("a model call could not be told from those of other clients")
        elif exchange.is_websocket:
            for conversation in conversations:
                conversation.missed("a model was reached by WebSocket, which is not recorded")
        elif request.method not in _READS and not path.rstrip("/").endswith(_HARMLESS):
            for conversation in conversations:
                conversation.missed(f"a model may have been called at {path}, which the tap cannot read")

        forwarding = asyncio.create_task(exchange.forward(self._http))
        try:
            # A model must stop working for an agent that has left, and aiohttp has no event for that.
            while not forwarding.done() and request.transport:
                await asyncio.wait([forwarding], timeout=0.1)
            return forwarding.result() if forwarding.done() else web.Response(status=499)
        finally:
            forwarding.cancel()
