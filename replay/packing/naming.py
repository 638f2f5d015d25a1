"""What each cassette is called inside a pack, or inside the folder that it is taken out into."""

import os
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from replay.cassette.copying import fingerprint
from replay.cassette.opening import open_blocks
from replay.errors import InputError
from replay.files.locations import SUFFIX, in_pack, is_remote, require_cassettes, same_file
from replay.pack_file.index import is_safe_name


def named(sources: Sequence[Path], output: Path) -> dict[str, list[Path]]:
    """Each name with its cassette, and any exact copies that have the same name.

    A cassette is named by its path in the folder that was given. If two would clash, all are named by
    their paths from the folder that holds every one.
    """
    if not sources:
        raise InputError("name at least one cassette, folder or pack")
    names: dict[str, list[Path]] = defaultdict(list)
    seen = set()
    for source in sources:
        for path in require_cassettes([source]):
            if (parts := _parts(path)) not in seen:
                seen.add(parts)
                names[_name_within(source, path, output)].append(path)
    if any(map(_differ, names.values())):
        paths = [path for copies in names.values() for path in copies]
        levels = zip(*(_parts(path)[:-1] for path in paths), strict=False)
        shared = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
        names = defaultdict(list)
        for path in paths:
            names[_with_suffix("/".join(_parts(path)[shared:]))].append(path)
    for name, copies in names.items():
        if not is_safe_name(name) or _differ(copies):
            raise InputError(f"{copies[-1]} cannot be called {name} in {output}; rename it")
    return dict(names)


def _name_within(source: Path, path: Path, output: Path) -> str:
    if (inside := in_pack(path)) and same_file(inside.pack, output):
        return inside.name  # the pack is being written again
    return _with_suffix("/".join(_parts(path)[len(_parts(source)) :]) or path.name)


def _with_suffix(name: str) -> str:
    """Under any other name, a search would skip it."""
    folder, slash, file = name.rpartition("/")
    return folder + slash + file.removeprefix("._").removesuffix(SUFFIX) + SUFFIX


def _parts(path: Path) -> tuple[str, ...]:
    whole = str(path).replace("://", "/") if is_remote(path) else os.path.abspath(path)  # noqa: PTH100
    return tuple(filter(None, whole.replace(os.sep, "/").split("/")))


def _differ(paths: list[Path]) -> bool:
    return len(paths) > 1 and len({fingerprint(open_blocks(path)) for path in paths}) > 1
