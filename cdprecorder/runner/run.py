"""Running the planned trials, side by side where that is safe."""

import asyncio
import signal
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

from cdprecorder.plumbing import event_loop
from cdprecorder.runner.remote import RemoteTrial, on_this_machine
from cdprecorder.runner.schedule import Planned
from cdprecorder.runner.setup import Setup
from cdprecorder.runner.trial import run_trial, warm_browser
from cdprecorder.sessions.attempts import DECIDED, attempt_at, latest_at, save
from replay.cassette.reader import Cassette
from replay.cluster.packed_suite import PackedSuite
from replay.errors import CassetteError, InputError


def task_done_in(path: Path, site_hash: str) -> str | None:
    """The `Setup.task_hash` of a trial that need not be run again."""
    try:
        cassette = Cassette.open(latest_at(path))
        ended = cassette.ended
    except CassetteError:
        return None
    if not ended or ended.reason not in DECIDED or ended.before_the_agent:
        return None
    if cassette.started.provenance.get("site_hash") != site_hash:
        raise InputError(f"{path} was recorded on another site; resume with its URL, or use another folder")
    return str(cassette.started.provenance.get("task_hash"))


def allowed_jobs(setup: Setup, wanted: int) -> int:
    side_by_side = (
        not setup.hooks.touch_shared_state if setup.suite.parallel is None else setup.suite.parallel
    )
    return wanted if side_by_side else 1


async def run_trials(
    setup: Setup,
    trials: Sequence[Planned],
    folder: Path,
    jobs: int,
    recorded: Callable[[Planned, Path], None],
    cluster: Executor | None = None,
) -> signal.Signals | None:
    """Returns the signal that stopped the run, if one did. `recorded` is called in another thread."""
    stop, slots = event_loop.stop_signal(), asyncio.Semaphore(jobs)
    running: set[asyncio.Task[None]] = set()
    closing: set[str] = set()  # by file: cleaning up and saving, which a signal must not cut short
    failures: list[BaseException] = []
    async with AsyncExitStack() as exits:
        browser, packed = warm_browser(setup, exits), cluster and PackedSuite.of(setup.suite)

        async def one(planned: Planned) -> None:
            held = [slots]

            def free_the_slot() -> None:
                while held:
                    held.pop().release()

            path = folder / planned.file_name
            try:
                with attempt_at(path, force=setup.recording.force) as place:
                    if cluster and packed:
                        remote_trial = RemoteTrial.of(packed, setup, planned)
                        data = await asyncio.wrap_future(cluster.submit(remote_trial.run))
                        await asyncio.to_thread(save, data, place)
                    else:
                        async with on_this_machine(place) as local:
                            is_closing = partial(closing.add, planned.file_name)
                            await run_trial(
                                setup, planned, local, browser, closing=is_closing, done=free_the_slot
                            )
                await asyncio.to_thread(recorded, planned, latest_at(path))
            except Exception as error:
                failures.append(error)
            finally:
                free_the_slot()

        async def start_each() -> None:
            for planned in trials:
                await slots.acquire()
                if failures:
                    break
                running.add(task := asyncio.create_task(one(planned), name=planned.file_name))
                task.add_done_callback(running.discard)
            while running:
                await asyncio.wait(running)

        starting = asyncio.create_task(start_each())
        await event_loop.first_of(starting, stop)
        for task in (starting, *running):
            if task.get_name() not in closing:
                task.cancel()
        await asyncio.wait([starting, *running])
    if failures:
        raise failures[0]
    return stop.result() if stop.done() else None
