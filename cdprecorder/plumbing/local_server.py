"""Serving something of our own, by default on a free loopback port."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from aiohttp import web

from replay.errors import InputError


@asynccontextmanager
async def local_server(
    handler: web.Application | Callable[[web.BaseRequest], Awaitable[web.StreamResponse]],
    host: str = "127.0.0.1",
    port: int = 0,
    *,
    decompress: bool = True,
) -> AsyncIterator[str]:
    """Gives the server's origin."""
    runner: web.BaseRunner
    if isinstance(handler, web.Application):
        runner = web.AppRunner(handler, access_log=None, auto_decompress=decompress, shutdown_timeout=1)
    else:
        server = web.Server(handler, access_log=None, auto_decompress=decompress)
        runner = web.ServerRunner(server, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise InputError(f"cannot listen on {host}:{port}: {error.strerror}") from None
        yield f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()
