"""Posting to a model, with bounded retries. No error holds a credential."""

import asyncio
import json
import random
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Self
from urllib.parse import urlsplit

import aiohttp

from replay.errors import CdprecorderError
from replay.models.endpoint import ModelEndpoint, proxy_for
from replay.models.formats import wire_format
from replay.models.wire_format import MALFORMED, Writer
from replay.text.terminal import one_line

_LONGEST_WAIT = 120
_RATE_LIMIT_PATIENCE = 24  # times the usual waits, so that three of them outlast a limit for each minute
_DELAY_IN_BODY = re.compile(
    rb'(?:"retryDelay":\s*"|(?:retry|try again) in )(\d+(?:\.\d+)?) ?(ms|s)', re.IGNORECASE
)
_CONNECT_SECONDS = 10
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
        self, endpoint: ModelEndpoint, *, timeout: float = 600, retries: int = 3, backoff: float = 0.5
    ) -> None:
        """`timeout` is for each attempt, and `backoff` the first wait, in seconds."""
        self.endpoint = endpoint
        wire = wire_format(endpoint.provider.api)
        assert isinstance(wire, Writer)
        self.wire = wire
        self._timeout, self._retries, self._backoff = timeout, retries, backoff
        base = urlsplit(endpoint.base_url)
        self._url = base._replace(path=self.wire.request_path(base.path)).geturl()
        self._host = base.netloc
        self._proxy = None if base.hostname in ("localhost", "127.0.0.1", "::1") else proxy_for(self._url)
        self._headers = {
            "content-type": "application/json",
            **self.wire.headers(endpoint.key),
            **endpoint.headers,
        }

    async def __aenter__(self) -> Self:
        self._http = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(total=self._timeout, sock_connect=_CONNECT_SECONDS),
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.close()

    async def post(self, body: bytes) -> bytes:
        """The body of a successful reply, or `ModelError`."""
        if self._proxy and not self._proxy.startswith("http"):
            raise self.error(f"the proxy that is set for {self._host} is not an HTTP proxy")
        for attempt in range(self._retries + 1):
            status, wait = None, None
            try:
                status, headers, reply = await self._attempt(body)
            except aiohttp.ConnectionTimeoutError:
                problem = f"no connection to {self._host} in {_CONNECT_SECONDS} s"
            except TimeoutError:
                problem = f"{self._host} did not answer in {self._timeout:g} s"
            except aiohttp.ClientError as error:
                # Other errors print the URL or the proxy's, which may hold credentials.
                cause = error.strerror if isinstance(error, OSError) else None
                problem = f"no reply from {self._host}: {cause or type(error).__name__}"
            else:
                if status == 200:
                    for secret in self.endpoint.secrets:
                        if len(secret) >= _SHORTEST_SECRET:
                            reply = reply.replace(secret.encode(), b"[redacted]")
                    return reply
                problem, wait = f"HTTP {status}: {_complaint(reply)}", retry_after(headers, reply)
                if status == 400 and self.wire.api == "chat" and "/v1/responses" in problem:
                    problem = f"name the model as openai-responses:{self.endpoint.name}; {problem}"
                # An account that has run out of credit also gets 429.
                if not is_worth_retrying(status, headers) or b'"insufficient_quota"' in reply:
                    break
                if wait and wait > _LONGEST_WAIT:
                    problem = f"told to wait {wait:.0f} s; {problem}"
                    break
            if attempt < self._retries:
                first = self._backoff * (_RATE_LIMIT_PATIENCE if status == 429 else 1)
                await asyncio.sleep(first * 2**attempt * random.uniform(0.75, 1) if wait is None else wait)
        raise self.error(problem, status)

    def error(self, problem: str, status: int | None = None) -> ModelError:
        for secret in self.endpoint.secrets:
            problem = problem.replace(secret, "[redacted]")
        return ModelError(one_line(problem, 400), status)

    async def _attempt(self, body: bytes) -> tuple[int, Mapping[str, str], bytes]:
        # A redirect would carry the key to another host.
        async with self._http.post(
            self._url, data=body, headers=self._headers, proxy=self._proxy, allow_redirects=False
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


def retry_after(headers: Mapping[str, str], body: bytes = b"") -> float | None:
    """In seconds."""
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError, OverflowError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    if stated := _DELAY_IN_BODY.search(body):
        return float(stated[1]) / (1000 if stated[2].lower() == b"ms" else 1)
    return None


def _complaint(reply: bytes) -> str:
    with suppress(*MALFORMED):
        body = json.loads(reply)
        error = (body[0] if isinstance(body, list) else body)["error"]
        return str(error["message"] if isinstance(error, dict) else error)
    return reply.decode(errors="replace").strip()
