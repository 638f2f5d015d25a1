"""Copying a cassette with further values removed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from replay.cassette.blocks import DamagedBlock, decode
from replay.cassette.opening import open_blocks
from replay.cassette.placeholders import PLACEHOLDER
from replay.cassette.reader import Cassette
from replay.cassette.records import Blob, Ended, RandomSeeded, Record, Started, Stream
from replay.cassette.redaction.known import SharedSecrets
from replay.cassette.redaction.late import scrubbed
from replay.cassette.redaction.pieces import Pieces
from replay.cassette.redaction.redactor import Redactor
from replay.cassette.writer import CassetteWriter, new_start
from replay.errors import CassetteError, InputError, RecordingError
from replay.files.locations import require_cassette_name, same_file
from replay.files.writing import claimed, draft_of


def scrub(
    source: Path, copy: Path, secrets: Iterable[str], *, metadata_only: bool = False, force: bool = False
) -> None:
    """The copy has an identity of its own, so that what a judge said of the original is not taken for it."""
    require_cassette_name(copy)
    cassette = Cassette.open(source)
    if same_file(copy, source):
        raise InputError(f"{copy} is the cassette itself; give the copy another name")
    redactor = _redactor(cassette, secrets, metadata_only=metadata_only)
    started = msgspec.structs.replace(cassette.started, identity=new_start().identity)
    with claimed(copy), draft_of(copy, force=force) as draft:
        try:
            _copy(cassette, CassetteWriter(draft, started, force=True, redactor=redactor), cassette.ended)
        except RecordingError as error:
            raise RecordingError(str(error).replace(str(draft), str(copy))) from None


def relabel(
    source: Path,
    copy: Path,
    *,
    case: str | None,
    tags: Mapping[str, str],
    ended: Ended | None,
    secrets: Iterable[str],
    learnt: SharedSecrets,
) -> None:
    """For a recording whose subject, and perhaps whose ending, was learnt only after it."""
    cassette = Cassette.open(source)
    started = msgspec.structs.replace(cassette.started, case=case, tags={**tags, **cassette.started.tags})
    if ended and cassette.ended:
        ended = msgspec.structs.replace(ended, at=cassette.ended.at)
    writer = CassetteWriter(copy, started, redactor=_redactor(cassette, secrets, learnt=learnt))
    _copy(cassette, writer, ended or cassette.ended, seeds=True)


def without_later_secrets(paths: Iterable[Path], learnt: SharedSecrets) -> Iterator[tuple[Path, bytes]]:
    """Each cassette that holds what only another trial showed to be secret, with what should take its place."""
    finder = Redactor(shared=learnt)
    for path in paths if finder.everything else ():
        if _holds_a_secret(path, finder):
            cassette = Cassette.open(path)
            with TemporaryDirectory(prefix="cdprecorder-") as folder:
                copy, redactor = Path(folder, path.name), _redactor(cassette, (), learnt=learnt)
                writer = CassetteWriter(copy, msgspec.structs.replace(cassette.started), redactor=redactor)
                _copy(cassette, writer, cassette.ended, seeds=True)
                yield path, copy.read_bytes()


def _holds_a_secret(path: Path, finder: Redactor) -> bool:
    pieces = Pieces()
    with suppress(CassetteError):  # whoever grades it is told
        store = open_blocks(path)
        blocks: Sequence[Any] = store.blocks
        for block in blocks:
            with suppress(DamagedBlock):
                if scrubbed(block, packed := store.read(block), finder, finder.everything) is not None:
                    return True
                for record in decode(packed).records if block.stream is Stream.BLOBS else ():
                    if isinstance(record, Blob):
                        pieces.add(record)
                if pieces.cuts(finder.everything, everywhere=False):
                    return True
    return False


def _redactor(
    cassette: Cassette,
    secrets: Iterable[str],
    *,
    metadata_only: bool = False,
    learnt: SharedSecrets | None = None,
) -> Redactor:
    numbers = (number for record in cassette.records() for number in _placeholder_numbers(record))
    return Redactor(
        secrets,
        metadata_only=metadata_only,
        keep_screenshots=True,
        first_placeholder=max(numbers, default=0) + 1,
        shared=learnt,
    )


def _copy(cassette: Cassette, writer: CassetteWriter, ended: Ended | None, *, seeds: bool = False) -> None:
    for record in cassette.records():
        # A seed could give back a value that the page drew from it.
        if not isinstance(record, Started | Ended) and (seeds or not isinstance(record, RandomSeeded)):
            writer.copy(record)
            writer.catch_up()
    # The copy is sound, so it has to say in a record what the original had lost.
    for gap in cassette.losses():
        writer.write(gap)
    writer.close(ended)


def _placeholder_numbers(record: Record) -> Iterator[int]:
    text = msgspec.msgpack.encode(record).decode("latin-1")
    return (int(found[1]) for found in PLACEHOLDER.finditer(text) if found[1] and len(found[1]) < 10)
