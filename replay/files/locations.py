"""Where cassettes live: on this machine, or at any fsspec URL such as `s3://bucket/runs`.

A pack stands for a folder: `nightly.cassettes/run.cassette` is the path of one of its members.
"""

import os
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast

from replay.errors import CassetteError, CdprecorderError, InputError
from replay.pack_file.index import HEADER_SIZE
from replay.pack_file.reader import PackFile

PathName = str | os.PathLike[str]
SUFFIX = ".cassette"
PACK_SUFFIX = ".cassettes"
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


def locations(names: PathName | Iterable[PathName]) -> list[Path]:
    several = not (isinstance(names, str | os.PathLike) or is_remote(names))
    return list(map(location, cast(Iterable[PathName], names if several else [names])))


def is_url(name: str) -> bool:
    return bool(_URL.match(name))


def is_remote(path: object) -> bool:
    return hasattr(path, "fs")


def open_for_ranges(path: Path) -> BinaryIO:
    """Without read-ahead, which would fetch megabytes for each block."""
    remote: Any = path
    return (
        cast(BinaryIO, remote.open("rb", cache_type="none"))
        if is_remote(path)
        else path.open("rb", buffering=0)
    )


def cause_of(error: Exception) -> str:
    if isinstance(error, FileNotFoundError):
        return "No such file or directory"
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


class InPack(NamedTuple):
    pack: Path
    name: str  # of a member, or of a folder of members; empty for the pack itself


def in_pack(path: Path) -> InPack | None:
    if PACK_SUFFIX not in str(path):
        return None
    names: list[str] = []
    while not (path.name.endswith(PACK_SUFFIX) and _is_file(path)):
        if path.parent == path:
            return None
        path, names = path.parent, [path.name, *names]
    return InPack(path, "/".join(names))


def _is_file(path: Path) -> bool:
    try:
        return stat.S_ISREG(path.stat().st_mode)  # over HTTP, `is_file` would start a download
    except Exception:  # whatever reads it next says why
        return False


def open_pack(path: Path, *, afresh: bool = False) -> PackFile:
    """The latest few stay open for as long as their files stay the same, unless `afresh`."""
    with reading(path):
        status = path.stat()
    if afresh:
        return _opened(path, status.st_size)
    if is_remote(path):  # not every store tells when a file changed, but another pack has another header
        return _kept_open(path, status.st_size, _read_range(path, status.st_size, 0, HEADER_SIZE))
    return _kept_open(path.absolute(), status.st_size, (status.st_ino, status.st_mtime_ns))


def _opened(path: Path, size: int) -> PackFile:
    return PackFile(str(path), partial(_read_range, path, size), size)


@lru_cache(maxsize=4)
def _kept_open(path: Path, size: int, _version: object) -> PackFile:
    return _opened(path, size)


def _read_range(path: Path, file_size: int, offset: int, size: int) -> bytes:
    end = min(offset + size, file_size)
    if end <= offset:
        return b""
    with reading(path):
        if is_remote(path):
            remote: Any = path
            return cast(bytes, remote.fs.cat_file(remote.path, start=offset, end=end))
        with path.open("rb", buffering=0) as file:
            file.seek(offset)
            return file.read(end - offset)


@contextmanager
def attempting(verb: str, path: Path, failure: type[CdprecorderError] = InputError) -> Iterator[None]:
    """Names `path` in any failure of the work inside."""
    try:
        yield
    except CdprecorderError:
        raise
    except Exception as error:  # each remote store has errors of its own
        raise failure(f"cannot {verb} {path}: {cause_of(error)}") from None


reading = partial(attempting, "read", failure=CassetteError)


def is_folder(path: Path) -> bool:
    """Or a pack, or a folder inside one."""
    inside = in_pack(path)
    if not inside:
        return path.is_dir()
    return not inside.name or (not inside.name.endswith(SUFFIX) and bool(_names_in(inside)))


def is_file(path: Path) -> bool:
    """Or a member of a pack."""
    inside = in_pack(path)
    return inside.name in open_pack(inside.pack).entries if inside else path.is_file()


def same_file(one: Path, other: Path) -> bool:
    if is_remote(one) or is_remote(other):
        return str(one) == str(other)
    return one.exists() and other.exists() and one.samefile(other)


def find_cassettes(paths: Iterable[Path]) -> list[Path]:
    """The files that are named, and the cassettes at any depth in the folders and packs, each once."""
    found: dict[object, Path] = {}
    for path in paths:
        for identity, cassette in _searched(path):
            found.setdefault(identity, cassette)
    return list(found.values())


def _searched(path: Path) -> Iterable[tuple[object, Path]]:
    if inside := in_pack(path):
        yield from _members(path, inside)
        return
    for identity, file in _listed(path) if is_remote(path) else _walked(path):
        yield from _members(file, InPack(file, "")) if file.name.endswith(PACK_SUFFIX) else [(identity, file)]


def _members(path: Path, inside: InPack) -> list[tuple[object, Path]]:
    pack = str(inside.pack) if is_remote(path) else os.path.realpath(inside.pack)
    try:
        names = _names_in(inside)
    except CassetteError:
        return [(pack, path)]  # opening it says why, as for a cassette that cannot be read
    if inside.name and not names:
        raise InputError(f"{path}: the pack has no such member")
    return [((pack, name), inside.pack / name) for name in names]


def _names_in(inside: InPack) -> list[str]:
    entries = open_pack(inside.pack).entries
    if inside.name in entries:
        return [inside.name]
    return [name for name in entries if not inside.name or name.startswith(f"{inside.name}/")]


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
    refuse_inside_a_pack(path)


def refuse_inside_a_pack(output: Path) -> None:
    if (inside := in_pack(output)) and inside.name:
        raise InputError(f"cannot write {output}: it is inside a pack")


def _walked(path: Path) -> Iterable[tuple[object, Path]]:
    if not os.path.exists(path):  # noqa: PTH110 - unlike `Path.exists`, it never raises
        raise InputError(f"{path}: no such file or folder")
    if not path.is_dir():
        yield os.path.realpath(path), path
    for folder, subfolders, names in os.walk(path, onerror=_refuse_folder) if path.is_dir() else ():
        subfolders.sort()
        real, parent = os.path.realpath(folder) + os.sep, Path(folder)
        yield from ((real + name, parent / name) for name in sorted(filter(_is_sought, names)))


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
    return [(str(remote / name), remote / name) for name in within if _is_sought(name.rpartition("/")[2])]


def _is_cassette(name: str) -> bool:
    return name.endswith(SUFFIX) and not name.startswith("._")  # macOS leaves these in archives


def _is_sought(name: str) -> bool:
    return _is_cassette(name.replace(PACK_SUFFIX, SUFFIX))


def _refuse_folder(error: OSError) -> None:
    raise InputError(f"cannot read {error.filename}: {error.strerror}")
