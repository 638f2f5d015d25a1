"""Writing a file whole or not at all, here or in remote storage."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from replay.errors import InputError
from replay.locations import cause_of, is_remote
from replay.output_files import draft_of, is_stream, refuse_to_overwrite


@contextmanager
def changing(path: Path, verb: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # each remote store has errors of its own
        raise InputError(f"cannot {verb} {path}: {cause_of(error)}") from None


@contextmanager
def local_draft_of(path: Path, *, force: bool) -> Iterator[Path]:
    """A file on this machine, which becomes `path` if the work inside succeeds."""
    if not is_remote(path):
        if is_stream(path):
            raise InputError(f"cannot write {path}: it is not an ordinary file")
        with draft_of(path, force=force) as draft:
            yield draft
        return
    remote: Any = path
    with changing(path, "write"), tempfile.TemporaryDirectory(prefix="cdprecorder-pack-") as folder:
        if not force:
            refuse_to_overwrite(path)
        yield Path(folder, "draft")
        path.parent.mkdir(parents=True, exist_ok=True)
        remote.fs.put_file(str(Path(folder, "draft")), remote.path)
