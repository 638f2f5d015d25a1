"""A small process that runs a program, and ends it and all that it started when the recorder goes.

That also happens when the recorder is killed, which no handler inside the recorder could cover.
Usage: python keeper.py browser FOLDER BROWSER [ARGUMENT...]
       python keeper.py program RECORDER_PID GRACE_SECONDS ERROR_FD PROGRAM [ARGUMENT...]
"""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Sequence

_WATCH_SECONDS = 0.1
_PR_SET_CHILD_SUBREAPER = 36


def kept(*arguments: str) -> list[str]:
    """The command that runs this file."""
    return [sys.executable, "-I", "-S", __file__, *arguments]


def kept_program(command: Sequence[str], grace: float, errors: int = 2) -> list[str]:
    """To be started in a session of its own. If the program cannot be run, the reason goes to `errors`."""
    if sys.platform == "win32":
        return list(command)
    return kept("program", str(os.getpid()), str(grace), str(errors), *command)


def kill_tree_on_windows(process: int) -> None:
    subprocess.run(["taskkill", "/F", "/T", "/PID", str(process)], capture_output=True)


def kill_tree(process: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        kill_tree_on_windows(process.pid)
        process.wait()
        return
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    # Those that left its group are our children by now, and theirs will be in turn.
    while killed := [child for child in _children() if _kill(child)]:
        for child in killed:
            os.waitpid(child, 0)


def _kill(process: int) -> bool:
    try:
        os.kill(process, signal.SIGKILL)
    except OSError:
        return False
    return True


def _children() -> list[int]:
    """Only Linux tells."""
    children = []
    for process in filter(str.isdecimal, os.listdir("/proc") if sys.platform == "linux" else ()):  # noqa: PTH208
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{process}/stat", "rb") as stat:  # noqa: PTH123
            if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                children.append(int(process))
    return children


def _adopt_orphans() -> None:
    if sys.platform == "linux":
        with contextlib.suppress(ImportError, OSError):
            import ctypes

            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def keep_browser(folder: str, *command: str) -> None:
    """Until standard input closes. Its profile, in `folder`, goes with it."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        browser = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=sys.stderr, start_new_session=True
        )
        try:
            os.close(sys.stderr.fileno())  # so that the recorder sees the browser's output end
            sys.stdin.buffer.read()
        finally:
            kill_tree(browser)
    finally:
        # A dying child process may still write a last file.
        for _ in range(50):
            shutil.rmtree(folder, ignore_errors=True)
            if not os.path.exists(folder):  # noqa: PTH110 (pathlib would slow the browser's start)
                break
            time.sleep(0.1)


def keep_program(recorder: str, grace: str, errors: str, *command: str) -> None:
    """It has our streams, gives us its exit code, and gets our signals, which it has `grace` to obey."""
    _adopt_orphans()
    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda number, _: signals.append(number))
    try:
        program = subprocess.Popen(command, start_new_session=True)
    except OSError as error:
        os.write(int(errors), f"cannot run {command[0]}: {error.strerror}\n".encode(errors="replace"))
        sys.exit(127)
    if int(errors) > 2:
        os.close(int(errors))
    deadline = float("inf")

    def look(*_: object) -> None:
        nonlocal deadline
        if os.getppid() != int(recorder) or time.monotonic() > deadline:
            _kill(program.pid)
        while signals:
            deadline = min(deadline, time.monotonic() + float(grace))
            with contextlib.suppress(OSError):
                os.kill(program.pid, signals.pop(0))

    signal.signal(signal.SIGALRM, look)
    signal.setitimer(signal.ITIMER_REAL, _WATCH_SECONDS, _WATCH_SECONDS)
    while (ended := os.wait())[0] != program.pid:  # an orphan
        pass
    signal.setitimer(signal.ITIMER_REAL, 0)
    code = program.returncode = os.waitstatus_to_exitcode(ended[1])
    kill_tree(program)
    sys.exit(128 - code if code < 0 else code)


if __name__ == "__main__":
    (keep_browser if sys.argv[1] == "browser" else keep_program)(*sys.argv[2:])
