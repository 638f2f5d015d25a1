"""Records that are held in memory, as those of an altered trial are."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

import msgspec

from replay.cassette import blocks
from replay.cassette.records import Blob, Ended, Gap, Record, Started, Stream
from replay.cassette.source import RecordSource
from replay.errors import InputError


class MemorySource:
    """It keeps them packed, so that no reader can change what the next one gets."""

    def __init__(
        self,
        records: Iterable[Record],
        losses: Mapping[Stream, Sequence[Gap]],
        more_blobs: RecordSource | None = None,
    ) -> None:
        ordered = sorted(records, key=lambda record: isinstance(record, Ended) - isinstance(record, Started))
        self._losses, self._more_blobs = losses, more_blobs
        self._blobs = {record.number: record.data for record in ordered if isinstance(record, Blob)}
        try:
            self._packed = {
                stream: msgspec.msgpack.encode([record for record in ordered if record.stream is stream])
                for stream in Stream
            }
            sound = all(blocks.decode(packed).whole for packed in self._packed.values())
        except (TypeError, blocks.DamagedBlock) as error:
            raise InputError(f"a cassette cannot hold these records: {error}") from None
        if not sound:
            raise InputError("a cassette cannot hold these records: one has a value that it does not define")

    def forwards(self, stream: Stream) -> Iterator[Record]:
        more = self._more_blobs.forwards(stream) if self._more_blobs and stream is Stream.BLOBS else ()
        return chain(more, blocks.decode(self._packed[stream]).records)

    def backwards(self, stream: Stream) -> Iterator[Record]:
        return reversed(list(self.forwards(stream)))

    def blob(self, number: int) -> bytes | None:
        if number in self._blobs or not self._more_blobs:
            return self._blobs.get(number)
        return self._more_blobs.blob(number)

    def losses(self, stream: Stream) -> list[Gap]:
        return list(self._losses.get(stream, ()))
