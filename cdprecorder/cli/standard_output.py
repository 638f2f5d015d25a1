"""Standard output that fails with one of our own errors, wherever it is written from."""

import errno
import io
import os
import sys
from typing import Any

from replay.errors import InputError


class _Output(io.FileIO):
    _failed = False

    def write(self, data: Any, /) -> int:
        if self._failed:  # Python flushes once more as it exits
            return len(data)
        try:
            return super().write(data)
        except OSError as error:
            self._failed = True
            if error.errno == errno.EPIPE:  # a reader such as `head` has had enough; click ends quietly
                raise
            raise InputError(f"cannot write to standard output: {error.strerror}") from None


def watch_standard_output() -> None:
    old = sys.stdout
    if old is None:  # it is closed, and whatever we printed would vanish
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(_Output(os.open(os.devnull, os.O_RDONLY), "w")))
    elif old is sys.__stdout__ and isinstance(old, io.TextIOWrapper) and not old.isatty():
        old.flush()
        buffer = io.BufferedWriter(_Output(old.fileno(), "w", closefd=False))
        sys.stdout = io.TextIOWrapper(buffer, old.encoding, old.errors, line_buffering=old.write_through)
