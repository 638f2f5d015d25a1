"""Writing a cassette. Callers only queue records; a thread redacts, compresses and appends them."""

import hashlib
import math
import os
import threading
import time
import uuid
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

import msgspec

from replay.cassette import blocks
from replay.cassette.block_file import BlockFile
from replay.cassette.compression import lane_of
from replay.cassette.records import (
    SUBJECTS,
    Blob,
    DomChanged,
    Ended,
    Gap,
    Json,
    Numbered,
    Record,
    Started,
    Stream,
    Subject,
)
from replay.cassette.redaction.late import LateSecrets
from replay.cassette.redaction.pieces import may_be_a_piece
from replay.cassette.redaction.redactor import Redactor
from replay.errors import RecordingError

FLUSH_SECONDS = 0.4  # with what the trackers hold back, this keeps the file within a second of the run
_PAUSE_SECONDS = 0.005
_BLOCK_BYTES = 1 << 20
_BODY_BYTES_AT_ONCE = 2 << 20
_BACKLOG_BYTES = 16 << 20


def new_start() -> Started:
    now = datetime.now(UTC).isoformat(timespec="milliseconds")
    return Started(identity=str(uuid.uuid4()), time=now, covers=list(SUBJECTS))


class CassetteWriter:
    """A record belongs to the writer once it is written: do not change it, or what it holds."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        started: Started | None = None,
        *,
        force: bool = False,
        redactor: Redactor | None = None,
        on_failure: Callable[[], object] = lambda: None,
    ) -> None:
        self.path = Path(path)
        self.failure: RecordingError | None = None
        self._on_failure = on_failure
        self._redactor = redactor or Redactor()
        self._file = BlockFile(self.path, force=force)
        self._late = LateSecrets(self._file, self._redactor)
        self._zero = time.perf_counter()
        self._numbers: Counter[type] = Counter()
        self._stored: dict[tuple[bytes, str, bool], int] = {}
        self._queue: deque[Record] = deque([started or new_start()])
        self._deferred: deque[Record] = deque()
        self._queued_bytes = self._written_bytes = 0
        self._closed = False
        self._wake = threading.Event()
        self._wake.set()
        self._thread = threading.Thread(target=self._run, name="cassette writer", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self.close(Ended(reason="agent_failed" if error_type else "finished"))

    def now(self) -> float:
        """To about a microsecond: further digits would be noise that does not compress."""
        return int((time.perf_counter() - self._zero) * 2**20) / 2**20

    def next_number(self, kind: type[Numbered] | type[Blob]) -> int:
        self._numbers[kind] += 1
        return self._numbers[kind]

    def count(self, kind: type[Numbered]) -> int:
        return self._numbers[kind]

    def write(self, record: Record) -> None:
        """Queue a record. Without a time it gets the present one; a gap then runs from the start."""
        if not (record.at or isinstance(record, Gap)):
            record.at = self.now()
        self.copy(record)

    def copy(self, record: Record) -> None:
        """Queue a record with the time that it has."""
        if not self._closed:
            self._queue.append(record)
            self._queued_bytes += _bulk(record)
            if self._queued_bytes - self._written_bytes > _BACKLOG_BYTES // 2:
                self._wake.set()

    def learn(self, value: Json) -> None:
        """Learn the secrets in a value that is not itself recorded."""
        self._redactor.learn(value=value)

    def missed(
        self,
        subjects: Sequence[Subject],
        reason: str,
        tab: str | None = None,
        request: int | None = None,
        *,
        in_response: bool = False,
    ) -> None:
        """Leave a gap for one thing that is lost now."""
        gap = Gap(subjects=list(subjects), reason=reason, tab=tab, request=request, in_response=in_response)
        gap.at = gap.until = self.now()
        self.write(gap)

    def store(self, data: bytes, mime: str = "", *, outgoing: bool = False) -> int:
        """Keep a body, once however often it occurs, and return its number."""
        # The same bytes are redacted otherwise as a script, or as something that the agent sent.
        digest = hashlib.sha256(data).digest()[:16], mime.partition(";")[0], outgoing
        if not (number := self._stored.get(digest)):
            number = self.next_number(Blob)
            self.write(Blob(number=number, data=data, mime=mime, outgoing=outgoing))
            if not may_be_a_piece(data, mime):
                self._stored[digest] = number
        return number

    @property
    def behind(self) -> bool:
        """Whether callers that can wait should fetch no more bodies for now."""
        return self._queued_bytes - self._written_bytes > _BACKLOG_BYTES and self._thread.is_alive()

    def catch_up(self) -> None:
        """Block while the writer is behind."""
        while self.behind:
            time.sleep(0.005)

    def close(self, ended: Ended | None) -> None:
        """Finish the file. Raises `RecordingError` if any of it could not be written."""
        if not self._closed:
            if ended:
                self.write(ended)
            self._closed = True
            self._wake.set()
        self._thread.join()
        if self.failure:
            raise self.failure

    def _run(self) -> None:
        try:
            last = False
            while not last:
                self._wake.wait(_PAUSE_SECONDS if self._deferred or self._late.is_busy else FLUSH_SECONDS)
                self._wake.clear()
                last = self._closed
                self._flush(last)
            self._file.finish()
        except Exception as error:
            cause = error.strerror if isinstance(error, OSError) else repr(error)
            self.failure = RecordingError(f"cannot write {self.path}: {cause}")
            self._closed = True
            self._leave_no_secret()
            self._on_failure()
        finally:
            with suppress(OSError):
                self._file.close()

    def _leave_no_secret(self) -> None:
        """The file stays as it is, so it has to be cleaned of all that is known by now."""
        with suppress(Exception):
            self._redactor.redact([*self._deferred, *self._queue], last=True)
        try:
            self._late.remove(to_the_end=True)
        except Exception:
            self.failure = RecordingError(f"{self.failure}; it may still hold a secret, so delete it")

    def _next_batch(self, last: bool) -> list[Record]:
        """Bodies take long, so a backlog of them is worked off between the other records."""
        self._deferred += (self._queue.popleft() for _ in range(len(self._queue)))
        batch, room = [], math.inf if last else _BODY_BYTES_AT_ONCE
        for _ in range(len(self._deferred)):
            record = self._deferred.popleft()
            if isinstance(record, Blob) and room <= 0:
                self._deferred.append(record)
            else:
                batch.append(record)
                room -= len(record.data) if isinstance(record, Blob) else 0
        return batch

    def _flush(self, last: bool) -> None:
        batch = self._next_batch(last)
        bulk = sum(map(_bulk, batch))
        records = self._redactor.redact(batch, last=last)
        # Old blocks are cleaned first, so that a finished file never holds a known secret.
        self._late.remove(to_the_end=last)
        ending = [records.pop()] if records and isinstance(records[-1], Ended) else []
        records += self._redactor.take_seeds() if last else []
        records += [*self._redactor.take_sources(max((each.at for each in records), default=0)), *ending]
        records = [kept for record in records for kept in _within_limit(record)]
        # The main stream goes last, so that what it speaks of is in every prefix that holds it.
        for stream in reversed(Stream):
            for group in _block_sized([record for record in records if record.stream is stream]):
                self._file.append(stream, group)
        self._written_bytes += bulk


def _bulk(record: Record) -> int:
    if isinstance(record, Blob):
        return len(record.data)
    return len(record.changes) if isinstance(record, DomChanged) else 0


def _packed_size(record: Record) -> int:
    return _bulk(record) or len(msgspec.msgpack.encode(record))


def _within_limit(record: Record) -> Iterator[Record]:
    if _packed_size(record) < blocks.MAX_BLOCK_BYTES - 4 * _BLOCK_BYTES:
        yield record
    else:
        reason = f"a {type(record).__name__} record is over the limit of {blocks.MAX_BLOCK_BYTES >> 20} MiB"
        yield Gap(at=record.at, subjects=list(SUBJECTS), reason=reason)


def _block_sized(records: Sequence[Record]) -> Iterator[list[Record]]:
    group: list[Record] = []
    size = 0
    for record in records:
        weight = _packed_size(record)
        if group and (size + weight > _BLOCK_BYTES or lane_of(record) != lane_of(group[0])):
            yield group
            group, size = [], 0
        group.append(record)
        size += weight
    if group:
        yield group
