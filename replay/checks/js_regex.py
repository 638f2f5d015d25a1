"""JavaScript regular expressions, with a time limit."""

import atexit
import functools
import json
import os
import re
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING

import regress

from replay.verdicts import CheckError

if TYPE_CHECKING:
    import subprocess

TIME_LIMIT = 1.0  # seconds
LONGEST_PATTERN = 10_000  # many more alternatives would overflow the engine's stack
_QUICK_STEPS = 20_000_000

_FLAGS = re.compile(r"\(\?([a-zA-Z]+)\)")
_ESCAPE = re.compile(r"\\u([dD][89a-fA-F][0-9a-fA-F]{2})|\\.", re.DOTALL)
_SURROGATE = re.compile("[\ud800-\udfff]")
_BEYOND_ONE_UNIT = re.compile("[\ud800-\udfff\U00010000-\U0010ffff]")
_UNBOUNDED = re.compile(r"\)[*+{]|\\[1-9k]")


def _stand_in(surrogate: int) -> str:
    """The engine takes no surrogates, so private-use characters play their part."""
    return chr(surrogate + 0x800)


def _stand_ins(found: re.Match[str]) -> str:
    units = found[0].encode("utf-16-be", "surrogatepass")
    return "".join(_stand_in(int.from_bytes(units[at : at + 2])) for at in range(0, len(units), 2))


class _Pattern:
    def __init__(self, written: str) -> None:
        if len(written) > LONGEST_PATTERN:
            raise CheckError(f"a pattern may have up to {LONGEST_PATTERN:,} characters, not {len(written):,}")
        leading = _FLAGS.match(written)
        self.flags, source = (leading[1], written[leading.end() :]) if leading else ("", written)
        flags = set(self.flags)
        if flags - set("dgimsuvy") or len(flags) < len(self.flags) or flags >= {"u", "v"}:
            raise CheckError(
                f"the pattern {written!r} has bad flags; use each of d g i m s u v y at most once"
            )
        if flags & {"u", "v"}:
            self.replaced = _SURROGATE
        else:  # JavaScript then sees UTF-16 units
            self.replaced = _BEYOND_ONE_UNIT
            source = _ESCAPE.sub(lambda found: _stand_in(int(found[1], 16)) if found[1] else found[0], source)
        self.source = self.replaced.sub(_stand_ins, source)
        try:
            self.regex = regress.Regex(self.source, self.flags)
        except regress.RegressError as error:
            raise CheckError(f"the pattern {written!r} is not a JavaScript regex: {error}") from None
        self.longest_quick_text = _longest_quick_text(source)


def _longest_quick_text(source: str) -> float:
    """Up to this length even the worst backtracking is brief. It errs on the short side."""
    repeats = sum(map(source.count, "*+{"))
    choices = sum(map(source.count, "?|"))
    if _UNBOUNDED.search(source) or choices > 20:
        return -1
    return float((_QUICK_STEPS / 2**choices / (len(source) + 1)) ** (1 / (repeats + 1))) - 1


class _Worker:
    """A search cannot be interrupted, so one that may be long runs in a process that can end."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._owner = 0
        atexit.register(self._stop)

    def find(self, source: str, flags: str, text: str) -> int | None:
        """Where the first match starts; -1 if there is none; None if time ran out."""
        import subprocess

        with self._lock:
            if self._process is None or self._owner != os.getpid():
                script = Path(__file__).with_name("js_regex_worker.py")
                self._process = subprocess.Popen(
                    [sys.executable, "-P", script, str(TIME_LIMIT)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                )
                self._owner = os.getpid()
            assert self._process.stdin and self._process.stdout
            reply = b""
            try:
                self._process.stdin.write(json.dumps([source, flags, text]).encode() + b"\n")
                self._process.stdin.flush()
                reply = self._process.stdout.readline()
            finally:
                if not reply:  # also after Ctrl-C, or a late reply would answer the next search
                    self._stop()
            return int(reply) if reply else None

    def _stop(self) -> None:
        if self._process and self._owner == os.getpid():
            self._process.kill()
            self._process.communicate()
        self._process = None


_worker = _Worker()
compile_pattern = functools.lru_cache(maxsize=1024)(_Pattern)


def search(written: str, text: str) -> bool:
    """Whether the pattern, which may start with `(?flags)`, is found in `text`."""
    pattern = compile_pattern(written)
    text = pattern.replaced.sub(_stand_ins, text)
    start: int | None
    if len(text) <= pattern.longest_quick_text:
        found = pattern.regex.find(text)
        start = found.range().start if found else -1
    else:
        start = _worker.find(pattern.source, pattern.flags, text)
    if start is None:
        raise CheckError(
            f"the pattern {written!r} timed out after {TIME_LIMIT:g} s on {len(text)} characters"
        )
    return start == 0 if "y" in pattern.flags else start >= 0
