"""A Dask Distributed cluster as an ordinary executor. Dask schedules, and reruns the work of a worker that dies."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from replay.errors import InputError, RecordingError

_WAIT_SECONDS = 30


@contextmanager
def open_cluster(address: str) -> Iterator[tuple[Executor, int]]:
    """Gives the executor, and how many tasks it can run at once."""
    try:
        from distributed import Client, KilledWorker
        from distributed.comm.addressing import get_address_host_port
    except ImportError:
        raise InputError("--cluster needs the cluster extra: pip install 'cdprecorder[cluster]'") from None
    try:
        get_address_host_port(address)  # a client that is given a bad one takes long to give up
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WAIT_SECONDS)
        except TimeoutError:
            raise InputError(f"the scheduler at {address} has had no worker for {_WAIT_SECONDS} s") from None
        try:
            yield client.get_executor(pure=False), sum(client.nthreads().values())
        except KilledWorker:
            raise RecordingError("the same task has killed several workers; see their logs") from None
        except ModuleNotFoundError as error:
            raise InputError(
                f"a worker lacks {error.name}; install this release of cdprecorder on each"
            ) from None
