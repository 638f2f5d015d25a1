"""One browser of a test suite, recorded in slices: a new cassette begins wherever a new test may."""

import asyncio
import math
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cdprecorder.launches.runners import Attempt
from cdprecorder.plumbing.cdp import Params
from cdprecorder.recording.options import RecordOptions
from cdprecorder.recording.recording import Recording
from replay.cassette.records import Ended

# Playwright Test has each worker's downloads go into a folder with its number.
_PLAYWRIGHT_WORKER = re.compile(r"\.playwright-artifacts-(\d+)")


@dataclass
class Slice:
    path: Path
    start: float
    end: float = math.inf
    worker: str | None = None
    attempt: Attempt | None = None  # if its runner said so at the time


class Slicer:
    """Unless the runner announces its tests, a test is taken to last while a browser context is open."""

    def __init__(
        self,
        recording: Recording,
        options: RecordOptions,
        worker: str | None,
        next_path: Callable[[], Path],
        done: list[Slice],
    ) -> None:
        self.recording, self.worker = recording, worker
        self._options, self._next_path, self._done = options, next_path, done
        self._slice: Slice | None = None
        self._contexts = 0
        self._lock = asyncio.Lock()
        self._closed = False
        if not worker:
            recording.scope.preparing = self._follow_contexts

    async def cut(self, attempt: Attempt | None = None) -> None:
        start = time.time()
        async with self._lock:
            await self._end()
            if not self._closed:
                self._slice = Slice(self._next_path(), start, attempt=attempt)
                await self.recording.begin(self._slice.path, self._options)

    async def close(self) -> None:
        self._closed = True
        async with self._lock:
            await self._end()

    async def _end(self) -> None:
        piece, capture, self._slice = self._slice, self.recording.capture, None
        if not (piece and capture):
            return
        # `Browsers` knows whether the browser died or was closed.
        if self.recording.observer.connection.closed.is_set():
            self.recording.observer.forget_targets()
        await self.recording.end(Ended(reason="finished"), close=False)
        crashed = capture.actions.tab in capture.crashed_tabs
        await asyncio.to_thread(
            self.recording.writer.close, Ended(reason="tab_crashed" if crashed else "finished")
        )
        if capture.actions.tab:
            piece.worker, piece.end = self.worker, min(piece.end, time.time())
            self._done.append(piece)
        else:
            piece.path.unlink()

    async def _follow_contexts(self, method: str, arguments: Params) -> None:
        if method == "Target.createBrowserContext":
            self._contexts += 1
            if self._contexts == 1:
                await self.cut()
        elif method == "Target.disposeBrowserContext":
            self._contexts -= 1
            if self._slice and not self._contexts:
                self._slice.end = time.time()
        elif number := _PLAYWRIGHT_WORKER.search(str(arguments.get("downloadPath"))):
            self.worker = f"playwright-{number[1]}"
