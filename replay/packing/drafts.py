"""Writing a file whole or not at all, here or in remote storage."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from replay.errors import InputError
from replay.files.locations import attempting, is_remote
from replay.files.writing import draft_of, is_stream, refuse_to_overwrite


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
    with attempting("write", path), tempfile.TemporaryDirectory(prefix="cdprecorder-pack-") as folder:
        if not force:
            refuse_to_overwrite(path)
        yield Path(folder, "draft")
        path.parent.mkdir(parents=True, exist_ok=True)
        remote.fs.put_file(str(Path(folder, "draft")), remote.path)
