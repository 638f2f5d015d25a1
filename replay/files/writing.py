"""Writing the files that users ask for. Each is written whole, or stays as it was."""

import errno
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from replay.cassette.redaction.printing import printable
from replay.errors import InputError

_MOST_LINKS = 40


def refuse_to_overwrite(path: Path) -> None:
    if path.is_file():
        raise InputError(f"{path} exists; choose another name, or pass --force to overwrite it")


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Makes the folder that holds `path`, and names it in any failure of the work inside."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def write_text(path: Path, text: str | bytes, *, force: bool = True, append: bool = False) -> None:
    if append:
        _append(path, _encoded(text))
    else:
        write_pieces(path, [text], force=force)


def write_pieces(path: Path, pieces: Iterable[str | bytes], *, force: bool = True) -> None:
    # Appending, since a stream may be a file that the shell has opened, and already holds other output.
    with draft_of(path, force=force) as draft, draft.open("ab") as file:
        file.writelines(map(_encoded, pieces))


@contextmanager
def draft_of(path: Path, *, force: bool = True) -> Iterator[Path]:
    """A new name to write to, whose file becomes `path` if the work inside succeeds. A stream is its own."""
    with writing_to(path):
        if not force:
            refuse_to_overwrite(path)
        if is_stream(path):
            yield path
            return
        require_writable(path)
        folder = Path(os.path.realpath(path)).parent
        if path.exists() and not os.access(folder, os.W_OK):
            import tempfile

            folder = Path(tempfile.gettempdir())
        draft = folder / f".cdprecorder-{os.urandom(6).hex()}.part"
        try:
            draft.touch(0o600 if path.exists() else 0o666, exist_ok=False)
            yield draft
            if not force:
                refuse_to_overwrite(path)
            put_in_place(draft, path)
        finally:
            with suppress(OSError):
                draft.unlink()


def put_in_place(draft: Path, path: Path) -> None:
    """A link at `path` stays a link, and the file keeps its mode."""
    target = Path(os.path.realpath(path))
    with suppress(FileNotFoundError):
        old = target.stat()
        with draft.open("r+b") as file:
            os.fsync(file.fileno())  # some file systems say only now that they are full
        with suppress(PermissionError):
            shutil.copymode(target, draft)
            if sys.platform != "win32":
                os.chown(draft, old.st_uid, old.st_gid)
    try:
        draft.replace(target)
    except OSError as error:
        # The file is mounted by itself, or its folder is not ours to change.
        if error.errno not in (errno.EBUSY, errno.EXDEV, errno.EACCES, errno.EPERM):
            raise
        shutil.copyfile(draft, target)
        draft.unlink()


def require_writable(path: Path) -> None:
    """Renaming would replace even a file that is read-only."""
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"cannot write {path}: {os.strerror(errno.EACCES)}")


def is_stream(path: Path) -> bool:
    """A pipe, a device, or an open descriptor such as /dev/stdout, whatever that leads to."""
    if path.exists() and not path.is_file():
        return True
    for _ in range(_MOST_LINKS):
        folder = Path(os.path.realpath(path.parent))
        if folder.match("/dev/fd") or folder.match("/proc/*/fd"):
            return True
        if not path.is_symlink():
            break
        path = folder / path.readlink()
    return False


@contextmanager
def claimed(path: Path) -> Iterator[None]:
    """Keeps other recorders from `path`. The claim ends with this process, even if it is killed."""
    if sys.platform == "win32" or is_stream(path):  # Windows itself lets nobody replace an open file
        yield
        return
    import fcntl

    target = Path(os.path.realpath(path))
    lock = target.with_name(f".{target.name[-200:]}.lock")
    while True:
        with writing_to(path):
            descriptor = os.open(lock, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            raise InputError(f"another recorder is writing {path}; wait, or choose another name") from None
        except OSError:  # a file system without locks
            break
        if os.fstat(descriptor).st_nlink:
            break
        os.close(descriptor)  # its last holder has removed it since we opened it
    try:
        yield
    finally:
        with suppress(OSError):
            if os.fstat(descriptor).st_nlink:
                lock.unlink()
        os.close(descriptor)


def _append(path: Path, data: bytes) -> None:
    with writing_to(path):
        size = path.stat().st_size if path.exists() else 0
        try:
            with path.open("ab") as file:
                file.write(data)
        except OSError:
            if not is_stream(path):
                os.truncate(path, size)
            raise


def _encoded(text: str | bytes) -> bytes:
    return printable(text, code=True).encode() if isinstance(text, str) else text
