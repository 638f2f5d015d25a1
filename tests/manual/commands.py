"""Running a command as a reader would, from its printed text."""

import signal
import subprocess
from contextlib import contextmanager


def run_line(line, **options):
    return subprocess.run(line, shell=True, capture_output=True, text=True, **options)


@contextmanager
def serving(line, **options):
    """Runs a server until Ctrl-C, and gives the line in which it names its address."""
    with subprocess.Popen(
        f"exec {line}", shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    ) as server:
        try:
            address = next((said for said in server.stdout if "http://127.0.0.1:" in said), None)
            assert address, line
            yield address
        finally:
            server.send_signal(signal.SIGINT)
            rest = server.stdout.read()
    assert server.returncode == 0, f"{line}\n{rest}"


def assert_serves(line, **options):
    with serving(line, **options):
        pass
