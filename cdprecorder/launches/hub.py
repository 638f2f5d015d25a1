"""Where a script's launches arrive: Playwright's at SELENIUM_REMOTE_URL, and the others' through a stand-in."""

import asyncio
import json
import logging
import secrets
import shlex
import sys
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

import aiohttp
from aiohttp import web
from yarl import URL

from cdprecorder.browser.finder import find_browser
from cdprecorder.launches.browsers import Browsers, Launched
from cdprecorder.launches.options import Launch
from cdprecorder.launches.webdriver import (
    DRIVER_SETTING,
    PROGRAM_SWITCH,
    Driver,
    chrome_arguments,
    find_driver,
    wanted_capabilities,
)
from cdprecorder.plumbing.event_loop import first_of
from cdprecorder.plumbing.local_server import local_server
from cdprecorder.proxy.access import authorise, refuse_web_pages
from replay.errors import CdprecorderError, InputError
from replay.text.terminal import one_line

HUB_SETTING = "SELENIUM_REMOTE_URL"
_FROM_PLAYWRIGHT = (
    "X-Cdprecorder-Playwright"  # Selenium for Node reads the same address, but not these headers
)
_BROWSER_SETTINGS = ("PUPPETEER_EXECUTABLE_PATH", "CHROME_PATH", "SE_CHROME_PATH")
_MAX_BODY_BYTES = 256 << 20

logger = logging.getLogger("cdprecorder")


class Hub:
    """Whoever reaches it can run programs, so its address holds a token."""

    def __init__(self, browsers: Browsers, folder: Path, exits: AsyncExitStack) -> None:
        self._browsers, self._folder, self._exits = browsers, folder, exits
        self._token = secrets.token_hex(16)
        self._sessions: dict[str, Launched] = {}
        self._driver: Driver | None = None
        self._starting_driver = asyncio.Lock()
        self._ended: asyncio.Future[None] = asyncio.Future()
        self._standing: set[asyncio.Task[object]] = set()
        self.environment: dict[str, str] = {}

    @classmethod
    @asynccontextmanager
    async def open(cls, browsers: Browsers) -> AsyncIterator[Self]:
        async with AsyncExitStack() as exits:
            folder = Path(exits.enter_context(tempfile.TemporaryDirectory(prefix="cdprecorder-")))
            hub = cls(browsers, folder, exits)
            hub._publish(f"{await exits.enter_async_context(local_server(hub._handle))}/token/{hub._token}")
            try:
                yield hub
            finally:
                try:
                    await browsers.close()
                finally:
                    hub._ended.set_result(None)
                    await asyncio.gather(*hub._standing, return_exceptions=True)

    def _publish(self, url: str) -> None:
        self.environment = {HUB_SETTING: url, "SELENIUM_REMOTE_HEADERS": json.dumps({_FROM_PLAYWRIGHT: "1"})}
        if sys.platform == "win32":  # clients there run only an `.exe`
            return
        for name in ("chrome", "chromedriver"):
            command = [
                sys.executable,
                "-E",
                "-P",
                str(Path(__file__).with_name("stand_in.py")),
                f"{url}/{name}",
            ]
            (self._folder / name).write_text(
                f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n', encoding="utf-8"
            )
            (self._folder / name).chmod(0o700)
        self.environment |= dict.fromkeys(_BROWSER_SETTINGS, str(self._folder / "chrome"))
        if find_driver():  # otherwise Selenium Manager fetches one, and finds the stand-in at SE_CHROME_PATH
            self.environment[DRIVER_SETTING] = str(self._folder / "chromedriver")

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        route = authorise(request, self._token)
        refuse_web_pages(request)
        if route.path in ("/chrome", "/chromedriver"):
            return await self._stand_in(
                request, self._be_browser if route.path == "/chrome" else self._be_driver
            )
        if _FROM_PLAYWRIGHT in request.headers:
            return await _as_webdriver(self._answer_playwright(request, route.path, route.client))
        return await _as_webdriver(self._answer_selenium(request, route.path))

    async def _answer_playwright(
        self, request: web.BaseRequest, path: str, worker: str | None
    ) -> web.Response:
        if request.method == "DELETE" and (launched := self._sessions.pop(path.rpartition("/")[2], None)):
            await launched.close()
            return web.json_response({"value": None})
        if (request.method, path) != ("POST", "/session"):
            raise web.HTTPNotFound
        arguments = chrome_arguments(wanted_capabilities(json.loads(await _body(request))))
        session = secrets.token_hex(8)
        launched = await self._browsers.launch(Launch([*arguments, "--no-startup-window"]), worker)
        self._sessions[session] = launched
        return web.json_response(
            {"value": {"sessionId": session, "capabilities": {"se:cdp": launched.socket_url.result()}}}
        )

    async def _answer_selenium(self, request: web.BaseRequest, path: str) -> web.Response:
        async with self._starting_driver:
            self._driver = self._driver or await self._exits.enter_async_context(
                Driver.open(self._folder / "chrome")
            )
        return await self._driver.answer(request.method, path, await _body(request))

    async def _stand_in(
        self, request: web.BaseRequest, play: Callable[[Launch, web.WebSocketResponse], Awaitable[None]]
    ) -> web.StreamResponse:
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        if task := asyncio.current_task():
            self._standing.add(task)
        with suppress(ConnectionError, aiohttp.WSMessageTypeError):  # it was killed
            said = await socket.receive_json()
            environment = {
                key: value for key, value in said["environment"].items() if key not in self.environment
            }
            try:
                await play(Launch(said["arguments"], None, Path(said["folder"]), environment), socket)
            except CdprecorderError as error:
                await socket.send_json({"error": _told(error)})
        await socket.close()
        return socket

    async def _be_browser(self, launch: Launch, stand_in: web.WebSocketResponse) -> None:
        launch = replace(launch, program=launch.value(PROGRAM_SWITCH))
        if not any(each.startswith("--remote-debugging-p") for each in launch.arguments):  # such as --version
            await stand_in.send_json({"run": find_browser(self._browsers.options.path)})
            return
        launched = await self._browsers.launch(launch, launch.environment.get("CDPRECORDER_WORKER"))
        left = asyncio.ensure_future(stand_in.receive())
        try:
            url = URL(launched.socket_url.result())
            if launch.profile and launch.value("--remote-debugging-port") == "0":
                (launch.profile / "DevToolsActivePort").write_text(
                    f"{url.port}\n{url.path}", encoding="utf-8"
                )
            await stand_in.send_json({"socket": str(url)})
            await first_of(left, launched.life)
        finally:
            left.cancel()
            await launched.close()

    async def _be_driver(self, launch: Launch, stand_in: web.WebSocketResponse) -> None:
        if not (port := launch.value("--port") or "").isdecimal():
            await stand_in.send_json({"run": find_driver()})
            return
        shut_down: asyncio.Future[None] = asyncio.Future()
        arguments = [each for each in launch.arguments if not each.startswith("--port=")]

        async def handle(request: web.BaseRequest) -> web.Response:
            path = authorise(request, None).path
            refuse_web_pages(request)
            if path == "/shutdown" and not shut_down.done():
                shut_down.set_result(None)
                return web.json_response({"value": None})
            return await _as_webdriver(driver.answer(request.method, path, await _body(request)))

        async with (
            Driver.open(self._folder / "chrome", arguments, launch.environment) as driver,
            local_server(handle, port=int(port)),
        ):
            await stand_in.send_json({})
            left = asyncio.ensure_future(stand_in.receive())
            await first_of(left, shut_down, self._ended)
            left.cancel()


async def _body(request: web.BaseRequest) -> bytes:
    return await request.clone(client_max_size=_MAX_BODY_BYTES).read()


def _told(error: Exception) -> str:
    """Clients may swallow the reason, so the user hears it from us too."""
    reason = one_line(str(error), 500)
    logger.warning("refused the agent's launch: %s", reason)
    return reason


async def _as_webdriver(answer: Awaitable[web.Response]) -> web.Response:
    try:
        return await answer
    except (CdprecorderError, aiohttp.ClientError, ValueError) as error:
        problem = {
            "error": "session not created",
            "message": f"cdprecorder: {_told(error)}",
            "stacktrace": "",
        }
        return web.json_response({"value": problem}, status=400 if isinstance(error, InputError) else 500)
