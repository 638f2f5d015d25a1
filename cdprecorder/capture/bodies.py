"""Fetching bodies from Chrome, a few at a time so that memory stays flat."""

import base64
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from cdprecorder.capture.sink import Sink
from cdprecorder.capture.target import Target
from cdprecorder.plumbing.cdp import Params
from replay.cassette.blocks import MAX_BODY_BYTES

_IN_FLIGHT_BYTES = 8 << 20
_OVERHEAD_BYTES = 64 << 10  # counted for each body, which also bounds how many are asked for at once

Done = Callable[[bytes | str | None], None]  # a text may be Chrome's decoding of other bytes


class _Wanted(NamedTuple):
    target: Target
    method: str
    params: Params
    size: int
    done: Done


class BodyFetcher:
    def __init__(self, writer: Sink) -> None:
        self._writer = writer
        self._waiting: deque[_Wanted] = deque()
        self._in_flight: list[_Wanted] = []
        self._in_flight_bytes = 0
        self._pumping = False
        self.fetched = 0

    @property
    def idle(self) -> bool:
        return not (self._waiting or self._in_flight)

    def fetch(self, target: Target, method: str, params: Params, size: int, done: Done) -> None:
        """`done` gets None if Chrome no longer has the body."""
        self._waiting.append(_Wanted(target, method, params, size + _OVERHEAD_BYTES, done))
        self.pump()

    def pump(self) -> None:
        if self._pumping:
            return
        self._pumping = True
        try:
            while self._waiting and self._in_flight_bytes < _IN_FLIGHT_BYTES and not self._writer.behind:
                wanted = self._waiting.popleft()
                self._in_flight.append(wanted)
                self._in_flight_bytes += wanted.size
                wanted.target.post(wanted.method, wanted.params, partial(self._arrived, wanted))
        finally:
            self._pumping = False

    def give_up(self) -> None:
        lost = [*self._in_flight, *self._waiting]
        self._in_flight.clear()
        self._waiting.clear()
        for wanted in lost:
            wanted.done(None)

    def _arrived(self, wanted: _Wanted, reply: Params | None) -> None:
        if wanted in self._in_flight:
            self._in_flight.remove(wanted)
            self._in_flight_bytes -= wanted.size
            self.fetched += 1
            wanted.done(None if reply is None else _content(reply))
            self.pump()


def _content(reply: Params) -> bytes | str:
    text: str = next(reply.pop(key) for key in ("body", "postData", "content") if key in reply)
    return base64.b64decode(text) if reply.get("base64Encoded") else text


def as_bytes(content: bytes | str) -> bytes:
    return content.encode(errors="replace") if isinstance(content, str) else content


def too_large(size: int) -> str | None:
    return f"is over the limit of {MAX_BODY_BYTES >> 20} MiB" if size > MAX_BODY_BYTES else None
