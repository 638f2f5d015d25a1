"""Programs that a test starts."""

import subprocess
import sys
from contextlib import contextmanager

import psutil

RUN_CLI = "import runpy; runpy.run_module('cdprecorder', run_name='__main__')"


@contextmanager
def started(command, **options):
    """Like `Popen`, but a test that fails ends the program, and does not wait for it for ever."""
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        except BaseException:
            process.kill()
            raise


def keeper_of(process):
    """The process whose child is the browser that this program launched."""
    [keeper] = [each for each in psutil.Process(process.pid).children() if "keeper.py" in str(each.cmdline())]
    return keeper


def run_python(code, *arguments):
    """The finished run, which must succeed, with the names of all that it imported in `modules`."""
    listing = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    command = [sys.executable, "-c", f"{listing}\n{code}", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    done.modules = set(done.stderr.splitlines()[-1].split())
    assert "sys" in done.modules, done.stderr
    return done
