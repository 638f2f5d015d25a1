"""Posting to a model, with bounded retries. No error holds the key."""

import asyncio
import json
import random
import time
import urllib.request
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Self
from urllib.parse import urlsplit

import aiohttp

from replay.errors import CdprecorderError
from replay.models.dialects import DIALECTS
from replay.models.formats import FORMATS
from replay.models.providers import Endpoint
from replay.models.wire_format import MALFORMED
from replay.terminal_text import one_line

_LONGEST_WAIT = 120
_MOST_REPLY_BYTES = 32 << 20
_SHORTEST_SECRET = 8  # local servers take stand-ins such as "x", which are also ordinary text


class ModelError(CdprecorderError):
    """The provider gave no reply that can be read."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class ModelClient:
    """Use it with `async with`. One client serves any number of chats at a time."""

    def __init__(
        self, endpoint: Endpoint, *, timeout: float = 180, retries: int = 3, backoff: float = 0.5
    ) -> None:
        """`timeout` is for each attempt, and `backoff` the first wait, in seconds."""
        self.endpoint = endpoint
        self.wire, self.dialect = FORMATS[endpoint.provider.api], DIALECTS[endpoint.provider.api]
        self._timeout, self._retries, self._backoff = timeout, retries, backoff
        base = urlsplit(endpoint.base_url)
        self._url = base._replace(path=self.dialect.base_path(base.path) + self.wire.path).geturl()
        self._host = base.netloc
        direct = base.hostname in ("localhost", "127.0.0.1", "::1") or urllib.request.proxy_bypass(
            base.netloc
        )
        self._proxy = None if direct else urllib.request.getproxies().get(base.scheme)

    async def __aenter__(self) -> Self:
        self._http = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0), timeout=aiohttp.ClientTimeout(total=self._timeout)
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.close()

    async def post(self, body: bytes) -> bytes:
        """The body of a successful reply, or `ModelError`."""
        for attempt in range(self._retries + 1):
            status, wait = None, None
            try:
                status, headers, reply = await self._attempt(body)
            except TimeoutError:
                problem = f"{self._host} did not answer in {self._timeout:g} s"
            except aiohttp.ClientError as error:
                # Other errors print the URL or the proxy's, which may hold credentials.
                cause = error.strerror if isinstance(error, OSError) else None
                problem = f"no reply from {self._host}: {cause or type(error).__name__}"
            else:
                if status == 200:
                    key = self.endpoint.key.encode()
                    return reply.replace(key, b"[redacted]") if len(key) >= _SHORTEST_SECRET else reply
                problem, wait = f"HTTP {status}: {_complaint(reply)}", retry_after(headers)
                if not is_worth_retrying(status, headers):
                    break
                if wait and wait > _LONGEST_WAIT:
                    problem = f"told to wait {wait:.0f} s; {problem}"
                    break
            if attempt < self._retries:
                await asyncio.sleep(
                    self._backoff * 2**attempt * random.uniform(0.75, 1) if wait is None else wait
                )
        raise self.error(problem, status)

    def error(self, problem: str, status: int | None = None) -> ModelError:
        key = self.endpoint.key
        return ModelError(one_line(problem.replace(key, "[redacted]") if key else problem, 400), status)

    async def _attempt(self, body: bytes) -> tuple[int, Mapping[str, str], bytes]:
        headers = {"Content-Type": "application/json"} | self.dialect.headers(self.endpoint.key)
        # A redirect would carry the key to another host.
        async with self._http.post(
            self._url, data=body, headers=headers, proxy=self._proxy, allow_redirects=False
        ) as response:
            reply = bytearray()
            async for piece in response.content.iter_any():
                reply += piece
                if len(reply) > _MOST_REPLY_BYTES:
                    raise ModelError(f"the reply is over {_MOST_REPLY_BYTES >> 20} MiB", response.status)
            return response.status, response.headers, bytes(reply)


def is_worth_retrying(status: int, headers: Mapping[str, str]) -> bool:
    """The server's own word comes first, as it does in the official clients."""
    advice = headers.get("x-should-retry")
    return advice == "true" or (advice != "false" and (status in (408, 409, 429) or status >= 500))


def retry_after(headers: Mapping[str, str]) -> float | None:
    """In seconds."""
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError, OverflowError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None


def _complaint(reply: bytes) -> str:
    with suppress(*MALFORMED):
        body = json.loads(reply)
        error = (body[0] if isinstance(body, list) else body)["error"]
        return str(error["message"] if isinstance(error, dict) else error)
    return reply.decode(errors="replace").strip()
