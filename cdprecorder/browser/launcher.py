"""A browser to record: a new one with a fresh profile, or one that is running."""

import asyncio
import os
import re
import subprocess
import tempfile
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE

import aiohttp
from yarl import URL

from cdprecorder.browser.finder import find_browser
from cdprecorder.browser.keeper import kept
from cdprecorder.browser.options import BrowserOptions
from replay.errors import InputError, RecordingError
from replay.text.urls import bare_url

_START_SECONDS = 60
_LISTENING = re.compile(r"DevTools listening on (ws://\S+)")


@dataclass(frozen=True)
class Browser:
    socket_url: URL
    downloads: Path | None = None  # a folder that goes with the profile; None if we did not launch it

    @property
    def launched(self) -> bool:
        return self.downloads is not None

    def url(self, path_and_query: str) -> URL:
        scheme = "https" if self.socket_url.scheme == "wss" else "http"
        return URL(f"{scheme}://{self.socket_url.raw_authority}{path_and_query}", encoded=True)


def open_browser(options: BrowserOptions) -> AbstractAsyncContextManager[Browser]:
    return _attach(options.attach) if options.attach else _launch(options)


@asynccontextmanager
async def _attach(address: str) -> AsyncIterator[Browser]:
    try:
        url = URL(address if "://" in address else f"http://{address}")
        if not url.scheme.startswith("ws"):
            async with (
                aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(10), raise_for_status=True) as http,
                http.get((url / "json/version").with_query(url.query)) as response,
            ):
                url = URL((await response.json(content_type=None))["webSocketDebuggerUrl"])
    except (aiohttp.ClientError, TimeoutError, ValueError, LookupError, TypeError):
        hint = "start Chrome with --remote-debugging-port and --enable-features=WebMCP"
        raise InputError(f"no DevTools endpoint answers at {bare_url(address)}; {hint}") from None
    yield Browser(url)


@asynccontextmanager
async def _launch(options: BrowserOptions) -> AsyncIterator[Browser]:
    program = find_browser(options.path)
    folder = Path(tempfile.mkdtemp(prefix="cdprecorder-"))
    keeper = await asyncio.create_subprocess_exec(
        *kept("browser", str(folder), program, *options.arguments(folder / "profile")),
        stdin=PIPE,
        stdout=DEVNULL,
        stderr=PIPE,
        env={
            **os.environ,
            **options.environment,
            # Chrome keeps sockets in the temporary folder, and does not remove them when it is killed.
            **({"TMPDIR": str(folder)} if len(str(folder)) < 55 else {}),
            **({"TZ": options.time_zone} if options.time_zone else {}),
        },
        start_new_session=True,  # Ctrl-C is for the agent and the recorder; the browser must outlive both
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same on Windows
    )
    assert keeper.stdin and keeper.stderr
    try:
        socket_url = await _listening_at(program, keeper.stderr)
        draining = asyncio.create_task(_drain(keeper.stderr))
        yield Browser(socket_url, folder / "downloads")
        draining.cancel()
    finally:
        keeper.stdin.close()
        await keeper.wait()


async def _listening_at(program: str, output: asyncio.StreamReader) -> URL:
    said: list[str] = []
    try:
        async with asyncio.timeout(_START_SECONDS):
            async for line in output:
                text = line.decode(errors="replace").strip()
                if listening := _LISTENING.search(text):
                    return URL(listening[1])
                said.append(text.rpartition("] ")[2])
    except TimeoutError:
        said.append(f"no answer in {_START_SECONDS} s")
    raise RecordingError(
        f"{program} did not start: {'; '.join(filter(None, said[-3:])) or 'it exited at once'}"
    )


async def _drain(output: asyncio.StreamReader) -> None:
    while await output.read(1 << 16):
        pass
