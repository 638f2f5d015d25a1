"""Where a cassette's records come from: stored blocks, or memory."""

from collections.abc import Iterator
from typing import Protocol

from replay.cassette.records import SUBJECTS, Gap, Record, Stream, Subject

STREAM_SUBJECTS: dict[Stream, tuple[Subject, ...]] = {
    Stream.MAIN: SUBJECTS,  # it also holds the gaps in the other streams
    Stream.ACTIVITY: ("network", "bodies", "effects", "console"),
    Stream.DOM: ("dom",),
    Stream.BLOBS: ("bodies",),
}


class RecordSource(Protocol):
    """It gives records of the present format, and new ones each time, which the caller may change."""

    def forwards(self, stream: Stream) -> Iterator[Record]: ...

    def backwards(self, stream: Stream) -> Iterator[Record]:
        """The latest record first. Those that are not reached need not be decoded."""

    def blob(self, number: int) -> bytes | None:
        """None if it was never stored, or is lost."""

    def losses(self, stream: Stream) -> list[Gap]:
        """What the stream should hold but cannot give."""
