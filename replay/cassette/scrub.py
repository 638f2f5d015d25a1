"""Copying a cassette with further values removed."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from replay.cassette.placeholders import PLACEHOLDER
from replay.cassette.reader import Cassette
from replay.cassette.records import Ended, RandomSeeded, Record, Started
from replay.cassette.redaction.redactor import Redactor
from replay.cassette.writer import CassetteWriter, new_start
from replay.errors import InputError, RecordingError
from replay.locations import require_cassette_name
from replay.output_files import claimed, draft_of


def scrub(
    source: Path, copy: Path, secrets: Iterable[str], *, metadata_only: bool = False, force: bool = False
) -> None:
    """The copy has an identity of its own, so that what a judge said of the original is not taken for it."""
    require_cassette_name(copy)
    cassette = Cassette.open(source)
    if copy.exists() and copy.samefile(source):
        raise InputError(f"{copy} is the cassette itself; give the copy another name")
    numbers = (number for record in cassette.records() for number in _placeholder_numbers(record))
    redactor = Redactor(
        secrets,
        metadata_only=metadata_only,
        keep_screenshots=True,
        first_placeholder=max(numbers, default=0) + 1,
    )
    started = msgspec.structs.replace(cassette.started, identity=new_start().identity)
    with claimed(copy), draft_of(copy, force=force) as draft:
        try:
            _copy(cassette, CassetteWriter(draft, started, force=True, redactor=redactor))
        except RecordingError as error:
            raise RecordingError(str(error).replace(str(draft), str(copy))) from None


def _copy(cassette: Cassette, writer: CassetteWriter) -> None:
    for record in cassette.records():
        # A seed could give back a value that the page drew from it.
        if not isinstance(record, Started | Ended | RandomSeeded):
            writer.copy(record)
            writer.catch_up()
    # The copy is sound, so it has to say in a record what the original had lost.
    for gap in cassette.losses():
        writer.write(gap)
    writer.close(cassette.ended)


def _placeholder_numbers(record: Record) -> Iterator[int]:
    text = msgspec.msgpack.encode(record).decode("latin-1")
    return (int(found[1]) for found in PLACEHOLDER.finditer(text) if found[1] and len(found[1]) < 10)
