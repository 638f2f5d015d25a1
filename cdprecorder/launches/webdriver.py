"""chromedriver as a Selenium script sees it: the real one, told to launch our stand-in for the browser."""

import asyncio
import json
import os
import re
import shutil
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any, Self

import aiohttp
import msgspec
from aiohttp import web

from cdprecorder.browser.keeper import kept
from replay.errors import InputError, RecordingError

DRIVER_SETTING = "SE_CHROMEDRIVER"
PROGRAM_SWITCH = "--cdprecorder-program"  # carries the script's own choice of binary to the stand-in

_CHROME = "goog:chromeOptions"
_LISTENING = re.compile(rb"started successfully on port (\d+)")


class _ChromeOptions(msgspec.Struct):
    args: list[str] = []


def find_driver() -> str | None:
    return shutil.which(os.environ.get(DRIVER_SETTING) or "chromedriver")


def wanted_capabilities(request: Any) -> dict[str, Any]:
    """Of a request for a new session: its first choice that is a Chrome."""
    try:
        always, choices = (
            request["capabilities"].get("alwaysMatch", {}),
            request["capabilities"].get("firstMatch"),
        )
        merged: list[dict[str, Any]] = [{**always, **choice} for choice in choices or [{}]]
    except (LookupError, TypeError, AttributeError):
        raise InputError("this is not a W3C WebDriver request for a session") from None
    for wanted in merged:
        if wanted.get("browserName", "chrome") in ("chrome", "chromium", "chrome-headless-shell"):
            return wanted
    raise InputError(
        f"the script asks for {merged[0]['browserName']}; only Chrome can be launched for it"
        " (name an Edge with --browser)"
    )


def chrome_arguments(wanted: Mapping[str, Any]) -> list[str]:
    try:
        return msgspec.convert(wanted.get(_CHROME, {}), _ChromeOptions).args
    except msgspec.ValidationError as error:
        raise InputError(f"{_CHROME} is not valid: {error}") from None


class Driver:
    def __init__(self, http: aiohttp.ClientSession, stand_in: Path) -> None:
        self._http, self._stand_in = http, stand_in

    @classmethod
    @asynccontextmanager
    async def open(
        cls, stand_in: Path, arguments: Sequence[str] = (), environment: Mapping[str, str] = {}
    ) -> AsyncIterator[Self]:
        if not (program := find_driver()):
            raise InputError(f"Selenium needs chromedriver on PATH, or its path in {DRIVER_SETTING}")
        folder = tempfile.mkdtemp(prefix="cdprecorder-")
        keeper = await asyncio.create_subprocess_exec(
            *kept("browser", folder, program, "--port=0", *arguments),
            stdin=PIPE,
            stdout=DEVNULL,
            stderr=PIPE,
            env={**os.environ, **environment, "TMPDIR": folder},
            start_new_session=True,
        )
        assert keeper.stdin and keeper.stderr
        try:
            while not (port := _LISTENING.search(line := await keeper.stderr.readline())):
                if not line:
                    raise RecordingError(f"{program} did not start")
            draining = asyncio.create_task(keeper.stderr.read())
            origin = f"http://127.0.0.1:{int(port[1])}"
            async with aiohttp.ClientSession(origin, timeout=aiohttp.ClientTimeout()) as http:
                yield cls(http, stand_in)
            draining.cancel()
        finally:
            keeper.stdin.close()
            await keeper.wait()

    async def answer(self, method: str, path: str, body: bytes) -> web.Response:
        if (method, path) == ("POST", "/session"):
            body = json.dumps({"capabilities": {"alwaysMatch": self._redirected(json.loads(body))}}).encode()
        async with self._http.request(method, path, data=body or None) as response:
            return web.Response(
                status=response.status, body=await response.read(), content_type="application/json"
            )

    def _redirected(self, request: Any) -> dict[str, Any]:
        wanted = wanted_capabilities(request)
        arguments = chrome_arguments(wanted)
        chrome = dict(wanted.get(_CHROME, {}))
        if "debuggerAddress" in chrome:  # it launches nothing
            return wanted
        if wanted.get("webSocketUrl"):
            raise InputError("WebDriver BiDi (webSocketUrl) acts out of the recorder's sight; turn it off")
        if (binary := chrome.get("binary")) and binary != str(self._stand_in):
            chrome["args"] = [*arguments, f"{PROGRAM_SWITCH}={binary}"]
        return {**wanted, _CHROME: {**chrome, "binary": str(self._stand_in)}}
