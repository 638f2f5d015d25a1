"""A real Dask scheduler with two worker processes, on loopback."""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

from tests.support.clients import free_port, is_listening, until


@contextmanager
def dask_cluster(folder, **worker_variables):
    """Yields the address and the workers. They start in an empty folder, with variables of their own."""
    port, dask = free_port(), [sys.executable, "-m", "dask"]
    address, quiet = f"tcp://127.0.0.1:{port}", {"stderr": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
    folder.mkdir()
    with ExitStack() as stack:

        def start(*arguments, **variables):
            command = [
                *dask,
                *arguments,
                "--host",
                "127.0.0.1",
                "--dashboard-address",
                "127.0.0.1:0",
                "--no-dashboard",
            ]
            process = stack.enter_context(
                subprocess.Popen(command, cwd=folder, env={**os.environ, **variables}, **quiet)
            )
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", str(port))
        workers = [
            start("worker", address, "--nthreads", "1", "--no-nanny", **worker_variables) for _ in range(2)
        ]
        until(lambda: is_listening(port))
        joined = f"from distributed import Client; Client({address!r}).wait_for_workers(2, 60)"
        subprocess.run([sys.executable, "-c", joined], check=True)
        yield address, workers
