"""One request through the model tap, and its reply."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress

import aiohttp
from aiohttp import hdrs, web
from multidict import CIMultiDict
from yarl import URL

from cdprecorder.capture.conversation import Conversation, ModelCall
from cdprecorder.proxy.model_tap.upstreams import Upstream
from replay.models.bodies import BodyCopy
from replay.models.wire_format import Reader

_ONE_HOP = frozenset(
    "connection keep-alive proxy-authenticate proxy-authorization proxy-connection te trailer "  # noqa: SIM905
    "transfer-encoding upgrade host expect".split()
)
_Socket = web.WebSocketResponse | aiohttp.ClientWebSocketResponse


def _end_to_end(headers: Mapping[str, str]) -> CIMultiDict[str]:
    dropped = _ONE_HOP | {name.strip() for name in headers.get(hdrs.CONNECTION, "").lower().split(",")}
    return CIMultiDict(
        (name, value)
        for name, value in headers.items()
        if name.lower() not in dropped and not name.lower().startswith("sec-websocket-")
    )


class ModelExchange:
    def __init__(self, request: web.BaseRequest, upstream: Upstream, path: str, tap_prefix: str) -> None:
        self.url = upstream.url(path, request.rel_url.raw_query_string)
        self.is_websocket = request.headers.get(hdrs.UPGRADE, "").lower() == "websocket"
        self._request, self._upstream, self._tap_prefix = request, upstream, tap_prefix
        self._headers = _end_to_end(request.headers)
        self._headers.update(upstream.headers)
        self._recorded: tuple[Conversation, ModelCall] | None = None
        self._response: web.StreamResponse | None = None
        self._read: bytes | None = None

    async def read_ahead(self) -> bytes:
        """The request's body, which can still be forwarded."""
        if self._read is None:
            await self._invite_the_body()
            self._read = await self._request.content.read()
        return self._read

    async def _invite_the_body(self) -> None:
        request = self._request
        if self._read is None and request.headers.get(hdrs.EXPECT, "").lower() == "100-continue":
            await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            request.writer.output_size = 0

    def record(self, conversation: Conversation, wire: Reader) -> None:
        coding = self._request.headers.get(hdrs.CONTENT_ENCODING, "")
        self._recorded = conversation, conversation.call_started(wire, coding)

    async def forward(self, http: aiohttp.ClientSession) -> web.StreamResponse:
        request = self._request
        body: AsyncIterator[bytes] | None = request.content.iter_any() if request.body_exists else None
        if self._read:
            body = _whole(self._read)
        copying = None
        if body and self._recorded:
            # In a task of its own, so that the prompt is recorded even if the upstream never reads it.
            chunks: asyncio.Queue[bytes] = asyncio.Queue()
            copying = asyncio.create_task(self._copy_request(body, chunks, *self._recorded))
            body = _until_empty(chunks)
        error: str | None = "the agent hung up"
        refused = False
        try:
            await self._invite_the_body()
            try:
                if not (self._upstream.proxy or "http").startswith("http"):
                    raise aiohttp.ClientError("only HTTP proxies are supported; use --no-model-tap")
                response = await (self._relay_socket(http) if self.is_websocket else self._relay(http, body))
                error = None
            except (aiohttp.ClientError, OSError) as failure:
                if request.transport and not request.transport.is_closing():
                    error = f"the connection to {self.url.host_port_subcomponent} failed: {_cause(failure)}"
                    refused = self._response is None
                response = self._fail(f"cdprecorder's model tap: {error}")
            if copying:
                await copying
            return response
        finally:
            if copying:
                copying.cancel()
            if self._recorded:
                conversation, call = self._recorded
                conversation.call_ended(call, error, refused=refused)

    async def _copy_request(
        self,
        body: AsyncIterator[bytes],
        chunks: asyncio.Queue[bytes],
        conversation: Conversation,
        call: ModelCall,
    ) -> None:
        with suppress(OSError, web.RequestPayloadError):  # the agent hung up, which `forward` is told of
            async for chunk in body:
                chunks.put_nowait(chunk)
                call.request.add(chunk)
            chunks.put_nowait(b"")
            conversation.call_sent(call)

    async def _relay(
        self, http: aiohttp.ClientSession, body: AsyncIterator[bytes] | None
    ) -> web.StreamResponse:
        async with http.request(
            self._request.method,
            self.url,
            headers=self._headers,
            data=body,
            proxy=self._upstream.proxy,
            allow_redirects=False,
        ) as reply:
            copy = BodyCopy(reply.headers.get(hdrs.CONTENT_ENCODING, ""))
            if self._recorded:
                call = self._recorded[1]
                call.status, call.reply = reply.status, copy
            headers = _end_to_end(reply.headers)
            if hdrs.LOCATION in headers:
                with suppress(ValueError):
                    headers[hdrs.LOCATION] = self._location(URL(headers[hdrs.LOCATION]), reply.status)
            self._response = response = web.StreamResponse(
                status=reply.status, reason=reply.reason, headers=headers
            )
            await response.prepare(self._request)
            async for chunk in reply.content.iter_any():
                if self._recorded:
                    copy.add(chunk)  # first, since the agent may exit as soon as it has this one
                await response.write(chunk)
            return response

    def _location(self, location: URL, status: int) -> str:
        """Redirects are the agent's to follow. Those within the upstream come through the tap again."""
        target = self.url.join(location)
        if target.origin() == self.url.origin() and self._upstream.holds(target.raw_path):
            return self._tap_prefix + target.raw_path_qs
        if self._recorded and 300 <= status < 400:
            self._recorded[0].missed("a model call was redirected away from the tap")
        return str(target)

    def _fail(self, message: str) -> web.StreamResponse:
        if self._response is None:
            error = {"type": "error", "error": {"type": "api_error", "message": message}}
            return web.json_response(error, status=502)
        # Ending the body in good order would pass half a reply off as a whole one.
        if self._request.transport:
            self._request.transport.close()
        return self._response

    async def _relay_socket(self, http: aiohttp.ClientSession) -> web.StreamResponse:
        offered = self._request.headers.get(hdrs.SEC_WEBSOCKET_PROTOCOL, "").replace(",", " ").split()
        # Unlike `request`, `ws_connect` cannot be told not to follow redirects.
        async with (
            aiohttp.ClientSession(
                connector=http.connector,
                connector_owner=False,
                timeout=http.timeout,
                middlewares=[_refuse_redirects],
            ) as direct,
            direct.ws_connect(
                self.url, headers=self._headers, protocols=offered, proxy=self._upstream.proxy, max_msg_size=0
            ) as model,
        ):
            agent = web.WebSocketResponse(
                protocols=[model.protocol] if model.protocol else (), max_msg_size=0
            )
            self._response = agent
            await agent.prepare(self._request)
            async with asyncio.TaskGroup() as both:
                both.create_task(_pump(agent, model))
                both.create_task(_pump(model, agent))
            return agent


async def _refuse_redirects(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    reply = await send(request)
    if 300 <= reply.status < 400:
        reply.close()
        raise aiohttp.ClientError("it redirected a WebSocket")
    return reply


async def _pump(source: _Socket, sink: _Socket) -> None:
    with suppress(aiohttp.ClientError, OSError):
        async for message in source:
            if message.type is aiohttp.WSMsgType.TEXT:
                await sink.send_str(message.data)
            elif message.type is aiohttp.WSMsgType.BINARY:
                await sink.send_bytes(message.data)
    code = source.close_code
    await sink.close(code=code if code and code != aiohttp.WSCloseCode.ABNORMAL_CLOSURE else 1001)


async def _whole(body: bytes) -> AsyncIterator[bytes]:
    yield body


async def _until_empty(chunks: asyncio.Queue[bytes]) -> AsyncIterator[bytes]:
    while chunk := await chunks.get():
        yield chunk


def _cause(failure: Exception) -> str:
    """The text of a response's error holds its URL, and so perhaps a proxy's password."""
    if isinstance(failure, aiohttp.ClientResponseError):
        return f"{failure.status} {failure.message}"
    return str(failure) or type(failure).__name__
