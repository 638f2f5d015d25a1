"""The browser's proxy in a replay with no site. It leads nowhere, and answers for every host itself.

Interception cannot see a WebSocket, and can only give a response whole. Those that need more come here.
"""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import cache

from aiohttp import web

from cdprecorder.playback.no_site.certificate import server_context

_TLS_HANDSHAKE = b"\x16"
_LONGEST_HEAD = 1 << 16


@asynccontextmanager
async def dead_end(
    handler: Callable[[web.BaseRequest], Awaitable[web.StreamResponse]],
) -> AsyncIterator[list[str]]:
    """Gives the arguments for a browser that has no other network."""
    loop, tls = asyncio.get_running_loop(), cache(server_context)
    server = web.Server(handler, access_log=None, handler_cancellation=True, auto_decompress=False)

    async def hand_over(client: socket.socket) -> None:
        try:
            if await _peek(client) == b"C":  # CONNECT
                head = b""
                while not head.endswith(b"\r\n\r\n"):
                    if not (more := await loop.sock_recv(client, _LONGEST_HEAD)) or len(head) > _LONGEST_HEAD:
                        raise ConnectionAbortedError
                    head += more
                await loop.sock_sendall(client, b"HTTP/1.1 200 OK\r\n\r\n")
            is_secure = await _peek(client) == _TLS_HANDSHAKE
            await loop.connect_accepted_socket(server, client, ssl=tls() if is_secure else None)
        except (OSError, asyncio.CancelledError):
            client.close()

    async def accept(listener: socket.socket) -> None:
        async with asyncio.TaskGroup() as clients:
            while True:
                with suppress(ConnectionError):
                    clients.create_task(hand_over((await loop.sock_accept(listener))[0]))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        accepting = asyncio.create_task(accept(listener))
        try:
            yield [
                f"--proxy-server=http://127.0.0.1:{listener.getsockname()[1]}",
                "--proxy-bypass-list=<-loopback>",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--webrtc-ip-handling-policy=disable_non_proxied_udp",
                "--ignore-certificate-errors",
            ]
        finally:
            accepting.cancel()
            await asyncio.wait([accepting])
            await server.shutdown(0.1)


def url_of(request: web.BaseRequest) -> str:
    """As the page wrote it."""
    target = request.message.path
    return f"{request.scheme}://{request.host}{target}" if target.startswith("/") else target


def hang_up(request: web.BaseRequest) -> web.StreamResponse:
    """The page sees a network error, after all that was written."""
    if request.transport:
        request.transport.close()
    return web.Response()


async def _peek(client: socket.socket) -> bytes:
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(client, readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(client)
    return client.recv(1, socket.MSG_PEEK)
