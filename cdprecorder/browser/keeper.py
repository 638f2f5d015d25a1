"""A small process that runs the browser, and removes it and its profile when standard input closes.

That also happens when the recorder is killed, which no handler inside the recorder could cover.
Usage: python keeper.py FOLDER BROWSER [ARGUMENT...]
"""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time


def kill_tree(browser: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(browser.pid)], capture_output=True)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(browser.pid, signal.SIGKILL)
    browser.wait()


def main(folder: str, *command: str) -> None:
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


if __name__ == "__main__":
    main(*sys.argv[1:])
