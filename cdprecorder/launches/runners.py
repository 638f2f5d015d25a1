"""Which test a recording is of. Playwright Test says so only afterwards, in its JSON report."""

import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import msgspec


@dataclass(eq=False)
class Attempt:
    """One run of one test."""

    name: str
    worker: str
    started: float
    failed: bool | None = None  # None if it never got to its end


class _Result(msgspec.Struct, rename="camel"):
    worker_index: int
    status: str | None
    start_time: datetime


class _Test(msgspec.Struct, rename="camel"):
    results: list[_Result]
    project_name: str = ""


class _Spec(msgspec.Struct):
    title: str
    tests: list[_Test]


class _Suite(msgspec.Struct):
    title: str = ""
    specs: list[_Spec] = []
    suites: list["_Suite"] = []


class _Config(msgspec.Struct):
    reporter: list[list[object]] = []


class _Report(_Suite):
    config: _Config = msgspec.field(default_factory=_Config)


class PlaywrightReport:
    def __init__(self, folder: Path) -> None:
        given = os.environ.get("PLAYWRIGHT_JSON_OUTPUT_FILE")
        self._path = Path(given) if given else folder / "report.json"
        self._is_ours = not given
        # Unlike `_OUTPUT_FILE`, `_OUTPUT_NAME` leaves alone a report whose file the configuration names.
        self.environment = {"PW_TEST_REPORTER": "json", "PLAYWRIGHT_JSON_OUTPUT_NAME": str(self._path)}

    def read(self, since: float) -> list[Attempt]:
        try:
            report = msgspec.json.decode(text := self._path.read_bytes(), type=_Report)
        except (OSError, ValueError):
            return []
        if self._is_ours and any(
            each[0] == "json" and "outputFile" not in str(each) for each in report.config.reporter
        ):
            # The suite asked for this report too.
            if name := os.environ.get("PLAYWRIGHT_JSON_OUTPUT_NAME"):
                Path(os.environ.get("PLAYWRIGHT_JSON_OUTPUT_DIR", ""), name).write_bytes(text)
            else:
                sys.stdout.buffer.write(text)
        return [each for each in _attempts(report, []) if each.started >= since]


def _attempts(suite: _Suite, titles: list[str]) -> Iterator[Attempt]:
    for spec in suite.specs:
        for test in spec.tests:
            name = " › ".join(filter(None, [test.project_name, *titles, spec.title]))
            for result in test.results:
                failed = None if result.status == "interrupted" else result.status in ("failed", "timedOut")
                yield Attempt(
                    name, f"playwright-{result.worker_index}", result.start_time.timestamp(), failed
                )
    for inner in suite.suites:
        yield from _attempts(inner, [*titles, inner.title])


def running(attempts: Sequence[Attempt], worker: str | None, start: float, end: float) -> list[Attempt]:
    """The tests that a worker ran between two times, in order."""
    own = sorted((each for each in attempts if each.worker == worker), key=lambda each: each.started)
    return [each for each in own if each.started <= start][-1:] + [
        each for each in own if start < each.started < end
    ]
