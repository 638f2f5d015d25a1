"""Writing a pack, and comparing it with its sources before it takes its name."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from replay.cassette.copying import fingerprint, write_member
from replay.cassette.member import Member
from replay.cassette.opening import open_blocks
from replay.cassette.reader import Cassette
from replay.errors import CassetteError, InputError, RecordingError
from replay.files.locations import (
    PACK_SUFFIX,
    PathName,
    find_cassettes,
    in_pack,
    location,
    locations,
    open_pack,
    refuse_inside_a_pack,
    same_file,
)
from replay.judge.store import Rulings
from replay.pack_file.writer import PackWriter
from replay.packing.deleting import delete_sources
from replay.packing.drafts import local_draft_of
from replay.packing.naming import named
from replay.text.words import plural


@dataclass(frozen=True)
class Packed:
    members: list[Path]  # each can be given wherever a cassette can
    rulings: int  # stored replies of judges
    size: int  # of the pack, in bytes
    damaged: list[Path]  # packed with their gaps, and never deleted
    deleted: list[Path]
    kept: dict[Path, str]  # what `delete` left, and why


def pack(
    paths: PathName | Iterable[PathName], output: PathName, *, force: bool = False, delete: bool = False
) -> Packed:
    """Put cassettes, folders of them and other packs into one file, with what they share stored once.

    `delete` removes each source once the finished pack is known to hold all of it.
    `force` replaces a pack only with one that has all of its recordings.
    """
    target = location(output)
    if not target.name.endswith(PACK_SUFFIX) or target.name.startswith("._"):
        raise InputError(f'{target}: a pack\'s name must end in {PACK_SUFFIX}, and not start with "._"')
    refuse_inside_a_pack(target)
    members = named(locations(paths), target)
    if lost := _left_out(target, members):
        raise InputError(
            f"{target} holds {plural(len(lost), 'recording')} that would be lost, such as {lost[0].name}; "
            "to add to it, name it as a source too and pass --force, or else remove it first"
        )
    return write_pack(members, target, force=force, delete=delete)


def _left_out(target: Path, members: Mapping[str, list[Path]]) -> list[Path]:
    """The pack that is there may hold the only copies."""
    try:
        old = find_cassettes([target]) if target.is_file() else []
    except CassetteError:  # it is no pack
        return []
    given = {path for copies in members.values() for path in copies}
    others = [path for path in old if path not in given]
    kept = set(map(_recording_in, given)) if others else set()
    return [path for path in others if _recording_in(path) not in kept]


def _recording_in(path: Path) -> str:
    try:
        return Cassette.open(path).started.identity
    except CassetteError:
        return str(path)


def write_pack(members: Mapping[str, list[Path]], target: Path, *, force: bool, delete: bool) -> Packed:
    rulings = Rulings()
    with local_draft_of(target, force=force) as draft:
        with tempfile.TemporaryFile(dir=draft.parent) as spool, draft.open("wb") as file:
            writer, count = PackWriter(spool), 0
            for name, copies in members.items():
                stored = rulings.on(copies)
                write_member(writer, name, open_blocks(copies[0]), stored)
                count += sum(not path.endswith("/latest.json") for path in stored)
            writer.finish(file)
            file.flush()
            os.fsync(file.fileno())
        damaged = _compare(draft, members, rulings, target)
        size = draft.stat().st_size
    others = {
        name: [path for path in copies if not ((held := in_pack(path)) and same_file(held.pack, target))]
        for name, copies in members.items()
    }
    deleted, kept = delete_sources(target, others) if delete else ([], {})
    return Packed([target / name for name in members], count, size, damaged, deleted, kept)


def _compare(draft: Path, members: Mapping[str, list[Path]], rulings: Rulings, target: Path) -> list[Path]:
    """Gives the sources that are damaged."""
    written = open_pack(draft, afresh=True)
    if not written.is_intact():
        raise RecordingError(f"cannot write {target}: it does not read back as it was written")
    damaged = []
    for name, copies in members.items():
        member, original = Member(target / name, written, name), fingerprint(open_blocks(copies[0]))
        stored = {path: member.ruling(path) for path in member.ruling_names}
        if fingerprint(member) != original or stored != rulings.on(copies):
            raise RecordingError(
                f"cannot write {target}: its copy of {copies[0]} differs; is that still being recorded?"
            )
        damaged += copies * original.damaged
    return damaged
