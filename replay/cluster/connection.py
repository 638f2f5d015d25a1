"""A Dask Distributed cluster as an ordinary executor. Dask schedules, and reruns the work of a worker that dies."""

import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager

from replay.errors import InputError, RecordingError

_WAIT_SECONDS = 30


@contextmanager
def open_cluster(address: str) -> Iterator[tuple[Executor, int]]:
    """Gives the executor, and how many tasks it can run at once."""
    try:
        from distributed import Client, KilledWorker, Security
        from distributed.comm.addressing import get_address_host_port
        from distributed.comm.core import CommClosedError
    except ImportError:
        raise InputError("--cluster needs the cluster extra: pip install 'cdprecorder[cluster]'") from None
    try:
        if (
            address.startswith(("tls:", "wss:"))
            and not Security().get_connection_args("client")["ssl_context"]
        ):
            raise InputError(
                f"{address} needs certificates; set distributed.comm.tls in Dask's configuration"
            )
        get_address_host_port(address)  # a client that is given a bad one takes long to give up
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    # The client logs a traceback for a lost scheduler, which is reported below in one line.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    with client:
        try:
            client.wait_for_workers(1, timeout=_WAIT_SECONDS)
        except TimeoutError:
            raise InputError(f"the scheduler at {address} has had no worker for {_WAIT_SECONDS} s") from None
        try:
            yield client.get_executor(pure=False), sum(client.nthreads().values())
        except KilledWorker:
            raise RecordingError("the same task has killed several workers; see their logs") from None
        except (CancelledError, CommClosedError):
            raise RecordingError(f"the scheduler at {address} went away, or cancelled the work") from None
        except ModuleNotFoundError as error:
            raise InputError(
                f"a worker lacks {error.name}; install this release of cdprecorder on each"
            ) from None
