"""Running live work: the event loop, and the signals that should end it in good order."""

import asyncio
import signal
import sys
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

from replay.cassette.records import EndReason
from replay.errors import CdprecorderError

T = TypeVar("T")
_POLL_SECONDS = 0.002


def run(work: Coroutine[Any, Any, T]) -> T:
    if sys.platform == "win32":
        return asyncio.run(work)
    import uvloop

    return uvloop.run(work)


async def first_of(*futures: "asyncio.Future[Any]") -> None:
    await asyncio.wait(futures, return_when=asyncio.FIRST_COMPLETED)


async def until(condition: Callable[[], object], seconds: float | None) -> bool:
    """False if the time ran out first."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while not condition():
                await asyncio.sleep(_POLL_SECONDS)
    return bool(condition())


def stop_signal() -> "asyncio.Future[signal.Signals]":
    """From now on Ctrl-C, SIGTERM and SIGHUP complete this future, and do nothing else."""
    loop = asyncio.get_running_loop()
    stop: asyncio.Future[signal.Signals] = loop.create_future()

    def received(number: int) -> None:
        if not stop.done():
            stop.set_result(signal.Signals(number))

    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        # `nohup` asks that SIGHUP stay ignored.
        if (number := getattr(signal, name, None)) and (
            name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN
        ):
            signal.signal(number, lambda number, _: loop.call_soon_threadsafe(received, number))
    return stop


@asynccontextmanager
async def starting_up(stop: "asyncio.Future[signal.Signals]") -> AsyncIterator[Callable[[], None]]:
    """Until the function that it yields is called, `stop` abandons the work inside, which may be stuck."""
    starting = {task} if (task := asyncio.current_task()) else set()
    stop.add_done_callback(lambda _: [each.cancel() for each in starting])
    try:
        yield starting.clear
    except asyncio.CancelledError:
        if not (starting and stop.done()):
            raise
        stopped = CdprecorderError(f"stopped by {stop.result().name} while starting")
        stopped.exit_code = 128 + stop.result()
        raise stopped from None
    finally:
        starting.clear()


def end_reason(received: signal.Signals) -> EndReason:
    return "interrupted" if received == signal.SIGINT else "terminated"
