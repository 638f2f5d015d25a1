"""Loading and calling the Python that a suite names."""

import contextlib
import functools
import hashlib
import inspect
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any


class UserCodeError(Exception):
    """The user's code raised or exited. `__cause__` is what it raised."""

    def __init__(self, error: BaseException, file: str) -> None:
        lines = [
            line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == file
        ]
        self.line = lines[-1] if lines else error.lineno if isinstance(error, SyntaxError) else None
        super().__init__(f"{type(error).__name__}: {error}".removesuffix(": "))


_loaded: dict[Path, bytes] = {}


def load_module(file: Path) -> ModuleType:
    """Run a file, once for each version of it. It can import the modules beside it."""
    file, source = file.resolve(), file.read_bytes()
    _loaded[file] = source
    return _module(file, source)


def text_of(file: Path) -> bytes:
    """As it was loaded, if we loaded it: an edit since then is not what runs."""
    return _loaded.get(file) or file.read_bytes()


def folders() -> set[Path]:
    """Those from which loaded files can import."""
    return {file.parent for file in _loaded}


@functools.lru_cache(maxsize=64)
def _module(file: Path, source: bytes) -> ModuleType:
    module = ModuleType(f"_suite_{hashlib.sha256(bytes(file)).hexdigest()[:12]}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    call(lambda: exec(compile(source, file, "exec", dont_inherit=True), module.__dict__), file=str(file))
    return module


def call(function: Callable[..., Any], *arguments: Any, file: str | None = None) -> Any:
    """Call a function, sync or async. What it prints goes to stderr, clear of the report."""
    try:
        with contextlib.redirect_stdout(sys.stderr):
            result = function(*arguments)
            if not inspect.iscoroutine(result):
                return result
            from replay.coroutines import run_to_end

            return run_to_end(result)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        code = getattr(function, "__code__", None)
        raise UserCodeError(error, file or (code.co_filename if code else "")) from error
