"""A suite packed for another process, which may not see this machine's files."""

import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

from replay.errors import InputError
from replay.suites.loading import load_suite
from replay.suites.model import Suite


@dataclass(frozen=True)
class PackedSuite:
    folder: Path
    name: str  # as given to `load_suite`
    files: tuple[tuple[str, bytes], ...]  # by path within the folder

    @classmethod
    def of(cls, suite: Suite) -> Self:
        """The suite's file, the files that it names, and the Python beside it if it runs any."""
        if not (source := suite.source):
            raise InputError("only a suite that was read from a file can be sent to a cluster")
        folder, text = source.file.absolute().parent, source.file.read_bytes()
        tools = [
            each.file
            for each in (suite.tools, *(each.tools for each in suite.conditions))
            if each and each.file
        ]
        named = [name.partition(".py:")[0] + ".py" for name in _python_named(suite)]
        beside = [path.name for path in folder.glob("*.py")] if named or source.document is None else []
        inside = [
            name for name in {*tools, *named, *beside} if (folder / name).is_file() and _is_inside(name)
        ]
        files = [(source.file.name, text), *((name, (folder / name).read_bytes()) for name in sorted(inside))]
        return cls(folder, source.file.name + f":{source.function}" * bool(source.function), tuple(files))

    def open(self) -> Suite:
        return _opened(self)


def _python_named(suite: Suite) -> Iterator[str]:
    """Each `FILE.py:NAME` anywhere in the suite, and its hooks."""
    if suite.hooks:
        yield f"{suite.hooks}:"
    pending = [suite.source.document.value] if suite.source and suite.source.document else []
    for value in pending:
        if isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
        elif isinstance(value, str) and re.fullmatch(r"\s*[^\n]+\.py:\w+\s*", value):
            yield value.strip()


def _is_inside(name: str) -> bool:
    return not Path(name).is_absolute() and ".." not in Path(name).parts


_kept: list[tempfile.TemporaryDirectory[str]] = []  # removed when the worker exits


@lru_cache(maxsize=8)
def _opened(packed: PackedSuite) -> Suite:
    """Where the same files are at the same place, they are used, with whatever else they need beside them."""
    folder = packed.folder
    if not all(
        (folder / name).is_file() and (folder / name).read_bytes() == data for name, data in packed.files
    ):
        _kept.append(tempfile.TemporaryDirectory(prefix="cdprecorder-suite-"))
        folder = Path(_kept[-1].name)
        for name, data in packed.files:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
    return load_suite(folder / packed.name)
