"""Recording over a cassette: the new run goes beside it, and takes its place only if it is no worse."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from enum import IntEnum
from pathlib import Path
from typing import Any

from replay.errors import CassetteError, CdprecorderError, RecordingError
from replay.files.locations import attempting, is_remote
from replay.files.writing import (
    claimed,
    put_in_place,
    refuse_to_overwrite,
    require_writable,
    write_text,
    writing_to,
)
from replay.trial.trial import Trial

# The agent had its whole chance in these. Any other ending says nothing about it.
DECIDED = frozenset({"finished", "budget", "agent_failed", "call_failed"})


class Worth(IntEnum):
    NO_AGENT = 0
    CUT_SHORT = 1
    WHOLE = 2


def worth(path: Path, unreadable: Worth = Worth.NO_AGENT) -> Worth:
    try:
        trial = Trial.open(path)
        if not trial.connected:
            return Worth.NO_AGENT
        if not (trial.ended and trial.ended.reason in {*DECIDED, "disconnected"} and trial.cassette.complete):
            return Worth.CUT_SHORT
        pages = [request for request in trial.requests if request.sent.type == "Document"]
    except CassetteError:
        return unreadable
    site_was_down = pages and not any(page.status and page.status < 500 for page in pages)
    return Worth.CUT_SHORT if site_was_down else Worth.WHOLE


def beside(path: Path) -> Path:
    """No search of the folder finds it, but it can be named to any command."""
    return path.with_name(f"{path.name}.attempt")


def latest_at(path: Path) -> Path:
    """The cassette of the latest run that was meant for `path`."""
    return beside(path) if beside(path).is_file() else path


@contextmanager
def attempt_at(path: Path, *, force: bool) -> Iterator[Path]:
    """Where to record. Afterwards, `latest_at` says where the recording is."""
    with nullcontext() if is_remote(path) else claimed(path):
        if not force:
            refuse_to_overwrite(path)
        attempt = beside(path)
        with _changing(path):
            if attempt.is_file():
                attempt.unlink()
        if not path.is_file():
            yield path
            return
        if not is_remote(path):
            require_writable(path)
        best = Worth.WHOLE
        try:
            yield attempt
        except CdprecorderError:
            best = Worth.CUT_SHORT
            raise
        finally:
            # What we cannot read may be precious all the same.
            if attempt.is_file() and min(worth(attempt), best) >= worth(path, unreadable=Worth.WHOLE):
                with _changing(path):
                    _replace(attempt, path)


def save(data: bytes, path: Path) -> None:
    """A finished cassette, here or in remote storage."""
    with _changing(path):
        if is_remote(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        else:
            write_text(path, data)


def _replace(attempt: Path, path: Path) -> None:
    if is_remote(path):
        remote: Any = path
        remote.fs.mv(remote.with_name(attempt.name).path, remote.path)
    else:
        put_in_place(attempt, path)


@contextmanager
def _changing(path: Path) -> Iterator[None]:
    with attempting("write", path, RecordingError), nullcontext() if is_remote(path) else writing_to(path):
        yield
