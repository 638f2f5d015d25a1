"""Trials whose cassette goes to remote storage, or which a cluster's worker runs."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

from cdprecorder.runner.preflight import check_trial
from cdprecorder.runner.schedule import Planned
from cdprecorder.runner.setup import Setup
from cdprecorder.runner.trial import run_trial, warm_browser
from cdprecorder.sessions.attempts import save
from replay.cluster.packed_suite import PackedSuite
from replay.errors import CdprecorderError, InputError, RecordingError
from replay.files.locations import is_remote


@dataclass(frozen=True)
class RemoteTrial:
    """One trial, in a form that can be sent: a suite's own functions cannot."""

    suite: PackedSuite
    settings: dict[str, Any]
    case: str
    condition: str | None
    rest: tuple[str | None, int, int | None]

    @classmethod
    def of(cls, suite: PackedSuite, setup: Setup, planned: Planned) -> Self:
        settings = {each.name: getattr(setup, each.name) for each in fields(setup) if each.name != "suite"}
        settings["tools"] = setup.tools and setup.tools.absolute()
        settings["reuse"] = setup.reuse and (
            setup.reuse if is_remote(setup.reuse) else setup.reuse.absolute()
        )
        condition = planned.condition.id if planned.condition else None
        return cls(suite, settings, planned.case.id, condition, (planned.model, planned.number, planned.seed))

    def run(self) -> bytes:
        """On a worker, with its own browser and its own keys. Returns the cassette."""
        try:
            setup, (model, number, seed) = Setup(suite=self.suite.open(), **self.settings), self.rest
            condition = next((each for each in setup.suite.conditions if each.id == self.condition), None)
            planned = Planned(setup.suite.case(self.case), model, condition, number, seed)
            check_trial(setup, planned)
            with tempfile.TemporaryDirectory(prefix="cdprecorder-trial-") as folder:
                asyncio.run(_record(setup, planned, path := Path(folder, planned.file_name)))
                return path.read_bytes()
        except CdprecorderError as error:
            # Only the plain kinds survive the way back.
            raise (InputError if isinstance(error, InputError) else RecordingError)(
                f"on a worker: {error}"
            ) from None


async def _record(setup: Setup, planned: Planned, path: Path) -> None:
    async with AsyncExitStack() as exits:
        await run_trial(
            setup, planned, path, warm_browser(setup, exits), closing=lambda: None, done=lambda: None
        )


@asynccontextmanager
async def on_this_machine(path: Path) -> AsyncIterator[Path]:
    """Where to record a cassette that belongs at `path`. If it cannot be uploaded, it stays there."""
    if not is_remote(path):
        yield path
        return
    local = Path(tempfile.mkdtemp(prefix="cdprecorder-trial-"), path.name)
    try:
        yield local
    finally:
        if local.exists():
            try:
                await asyncio.to_thread(save, local.read_bytes(), path)
            except RecordingError as error:
                raise RecordingError(f"{error}; the cassette is in {local}") from None
            local.unlink()
        local.parent.rmdir()
