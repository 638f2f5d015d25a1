"""Where cassettes live: on this machine, or at any fsspec URL such as `s3://bucket/runs`."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, BinaryIO, cast

from replay.errors import InputError

PathName = str | os.PathLike[str]
SUFFIX = ".cassette"
_URL = re.compile(r"[a-z][a-z0-9+.-]+://")


def location(name: PathName) -> Path:
    """A URL gives an object that behaves as a path, though it is not one of the operating system's."""
    if not isinstance(name, str):
        return cast(Path, name) if is_remote(name) else Path(name)
    if not is_url(name):
        return Path(name)
    try:
        from upath import UPath
    except ImportError:
        raise InputError(f"{name} needs the cluster extra: pip install 'cdprecorder[cluster]'") from None
    try:
        remote = UPath(name)
        remote.fs  # noqa: B018 (this is where fsspec names a driver that is missing)
    except Exception as error:  # each store's driver has errors of its own
        raise InputError(f"cannot use {name}: {cause_of(error)}") from None
    return cast(Path, remote)


def is_url(name: str) -> bool:
    return bool(_URL.match(name))


def is_remote(path: object) -> bool:
    return hasattr(path, "fs")


def open_for_ranges(path: Path) -> BinaryIO:
    """Without read-ahead, which would fetch megabytes for each block."""
    remote: Any = path
    return cast(BinaryIO, remote.open("rb", cache_type="none")) if is_remote(path) else path.open("rb")


def cause_of(error: Exception) -> str:
    if isinstance(error, FileNotFoundError):
        return "No such file or directory"
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


def find_cassettes(paths: Iterable[Path]) -> list[Path]:
    """The files that are named, and the cassettes at any depth in the folders, each once."""
    found: dict[object, Path] = {}
    for path in paths:
        for identity, cassette in _listed(path) if is_remote(path) else _walked(path):
            found.setdefault(identity, cassette)
    return list(found.values())


def require_cassettes(paths: Sequence[Path]) -> list[Path]:
    """As `find_cassettes`, but paths that hold none are bad input."""
    found = find_cassettes(paths)
    if paths and not found:
        raise InputError(f"{paths[0]}: there is no *{SUFFIX} file in this folder")
    return found


def require_cassette_name(path: Path) -> None:
    """Under any other name, a search of its folder would skip it, or another kind of file be replaced."""
    if not _is_cassette(path.name):
        rule = 'not start with "._"' if path.name.endswith(SUFFIX) else f"end in {SUFFIX}"
        raise InputError(f"{path}: a cassette's name must {rule}")


def _walked(path: Path) -> Iterable[tuple[object, Path]]:
    if not os.path.exists(path):  # noqa: PTH110 - unlike `Path.exists`, it never raises
        raise InputError(f"{path}: no such file or folder")
    if not path.is_dir():
        yield os.path.realpath(path), path
    for folder, subfolders, names in os.walk(path, onerror=_refuse_folder) if path.is_dir() else ():
        subfolders.sort()
        real, parent = os.path.realpath(folder) + os.sep, Path(folder)
        yield from ((real + name, parent / name) for name in sorted(filter(_is_cassette, names)))


def _listed(remote: Any) -> Iterable[tuple[object, Path]]:
    try:
        if remote.is_file():
            return [(str(remote), remote)]
        names = sorted(remote.fs.find(remote.path))
    except Exception as error:  # each store's driver has errors of its own
        raise InputError(f"cannot read {remote}: {cause_of(error)}") from None
    if not names:
        raise InputError(f"{remote}: no such file or folder")
    within = (name.removeprefix(remote.path.rstrip("/")).lstrip("/") for name in names)
    return [(str(remote / name), remote / name) for name in within if _is_cassette(name.rpartition("/")[2])]


def _is_cassette(name: str) -> bool:
    return name.endswith(SUFFIX) and not name.startswith("._")  # macOS leaves these in archives


def _refuse_folder(error: OSError) -> None:
    raise InputError(f"cannot read {error.filename}: {error.strerror}")
