"""A guarded context's only way to the network.

Chrome lets the requests that we hold go once we are gone. This proxy goes with us, so they get nowhere.
"""

import asyncio
import socket
from contextlib import suppress

from yarl import URL

from cdprecorder.guard.hosts import Hosts
from cdprecorder.plumbing.cdp import Params
from replay.trial.requests import READ_METHODS

_TLS_HANDSHAKE = b"\x16"
_CONNECTION_HEADERS = (b"connection:", b"proxy-connection:", b"upgrade:")
_CHUNK = 1 << 18

Address = tuple[str | None, int | None]


def _address(url: URL) -> Address:
    return url.raw_host, url.port


class Gateway:
    def __init__(self, hosts: Hosts) -> None:
        self._hosts = hosts
        self.unreachable: dict[str, str] = {}  # why, by origin. The browser sees only that we hung up.
        self._only: set[Address] | None = None
        self.shut = False
        self._tunnels: set[asyncio.Task[None]] = set()
        self._clients: dict[asyncio.Task[None], Address | None] = {}

    async def start(self) -> None:
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0, limit=_CHUNK)

    @property
    def context_settings(self) -> Params:
        """For `Target.createBrowserContext`. Chrome sends WebSockets by SOCKS if it can, and we speak none."""
        address = f"127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return {
            "proxyServer": f"http={address};https={address};socks={address}",
            "proxyBypassList": "<-loopback>",
        }

    def restrict_to(self, origins: set[str], *, shut: bool = False) -> None:
        """Once `shut`, no request gets out. An open tunnel could carry one, but a plain connection cannot."""
        self._only, self.shut = {_address(URL(origin)) for origin in origins}, shut
        for client, address in self._clients.items():
            if (address and address not in self._only) or (shut and client in self._tunnels):
                client.cancel()

    async def close(self) -> None:
        self._server.close()
        self.restrict_to(set())
        for client in self._clients:
            client.cancel()
        await asyncio.gather(*self._clients, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        def over(client: asyncio.Task[None]) -> None:
            del self._clients[client]
            self._tunnels.discard(client)
            writer.close()

        client = asyncio.create_task(self._serve(reader, writer))
        self._clients[client] = None
        client.add_done_callback(over)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """To refuse is to hang up, which the page sees as a network error."""
        with suppress(OSError, RuntimeError, ValueError, EOFError, asyncio.LimitOverrunError):
            if not (first := await reader.readexactly(1)).isalpha():
                return
            line, *headers = (first + await reader.readuntil(b"\r\n\r\n")).rstrip().split(b"\r\n")
            method, target, version = line.decode().split(" ")
            if method == "CONNECT":
                # What goes on inside is hidden from us. `Guard.rule_on` sees each request of it.
                writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
                if await reader.readexactly(1) == _TLS_HANDSHAKE:
                    await self._relay(URL(f"https://{target}"), _TLS_HANDSHAKE, reader, writer)
            elif method in READ_METHODS:
                path = "/" + target.split("/", 3)[-1]
                kept = [header for header in headers if not header.lower().startswith(_CONNECTION_HEADERS)]
                head = [f"{method} {path} {version}".encode(), *kept, b"Connection: close", b"", b""]
                await self._relay(URL(target, encoded=True), b"\r\n".join(head), reader, writer)

    async def _relay(
        self, url: URL, opening: bytes, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        client, found = asyncio.current_task(), self._hosts.address(url.raw_host or "", url.port or 0)
        if (
            self.shut
            or not (client and found)
            or (self._only is not None and _address(url) not in self._only)
        ):
            return
        self._clients[client] = _address(url)
        if url.scheme == "https":
            self._tunnels.add(client)
        try:
            from_site, to_site = await asyncio.open_connection(*found, limit=_CHUNK)
        except OSError as error:
            self.unreachable[str(url.origin())] = (
                "no such host" if isinstance(error, socket.gaierror) else "nothing answers there"
            )
            raise
        to_site.write(opening)
        if url.scheme == "https":
            pumps = [_pump(from_site, writer), _pump(reader, to_site)]
        else:  # one request to a connection: Chrome sends another, on a new one, if this one closes
            pumps = [_pump_closing(from_site, writer), _pump(reader, None)]
        tasks = list(map(asyncio.create_task, pumps))
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            to_site.close()
            for task in tasks:
                task.cancel()


async def _pump(reader: asyncio.StreamReader, writer: asyncio.StreamWriter | None) -> None:
    """Without a writer, it only waits for the reader to speak or to leave."""
    with suppress(OSError, RuntimeError):
        while (data := await reader.read(_CHUNK)) and writer:
            writer.write(data)
            await writer.drain()


async def _pump_closing(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Pass on a response, and say in it that the connection will not be used again."""
    with suppress(OSError, RuntimeError, ValueError):
        if status := await reader.readline():
            writer.write(status + b"Proxy-Connection: close\r\n")
            await _pump(reader, writer)
