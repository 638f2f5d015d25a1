"""Removing what has been packed. Each file is compared with the finished pack just before it goes."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from pathlib import Path

from replay.cassette.copying import fingerprint
from replay.cassette.member import Member
from replay.cassette.opening import open_blocks
from replay.errors import InputError, RecordingError
from replay.files.locations import PACK_SUFFIX, SUFFIX, attempting, in_pack, is_remote, open_pack, same_file
from replay.files.writing import claimed
from replay.judge.store import FOLDER
from replay.pack_file.reader import PackFile


def delete_sources(target: Path, members: Mapping[str, list[Path]]) -> tuple[list[Path], dict[Path, str]]:
    """The files that were deleted, and those that were kept with the reason."""
    written = open_pack(target, afresh=True)
    if not written.is_intact():
        raise RecordingError(f"{target} does not read back as it was written, so nothing was deleted")
    by_file: dict[Path, dict[Path, str]] = defaultdict(dict)
    for name, copies in members.items():
        for path in copies:
            by_file[inside.pack if (inside := in_pack(path)) else path][path] = name
    deleted, kept = [], {}
    packed_rulings: dict[Path, list[tuple[str, Member]]] = defaultdict(list)
    for file, names in by_file.items():
        try:
            with nullcontext() if is_remote(file) else claimed(file), attempting("delete", file):
                copies_in_pack = _require_copies(file, names, target, written)
                file.unlink()
        except InputError as error:
            kept[file] = str(error)
        else:
            deleted.append(file)
            packed_rulings[file.parent] += [
                (name, member) for member in copies_in_pack for name in member.ruling_names
            ]
    for folder, rulings in packed_rulings.items():
        if rulings and not _holds_cassettes(folder, but=target):
            _delete_rulings(folder / FOLDER, rulings)
    return deleted, kept


def _require_copies(file: Path, names: Mapping[Path, str], target: Path, written: PackFile) -> list[Member]:
    if file not in names and len(names) < len(open_pack(file).entries):
        raise InputError("it has other members")
    members = []
    for path, name in names.items():
        member, original = Member(target / name, written, name), fingerprint(open_blocks(path))
        if original.damaged:
            raise InputError("it is damaged, and the pack holds only what could be read")
        if fingerprint(member) != original:
            raise InputError("it has changed since it was packed")
        members.append(member)
    return members


def _holds_cassettes(folder: Path, but: Path) -> bool:
    """A copy that stays has the same identity, and so needs the same rulings."""
    return any(
        (SUFFIX in path.suffixes or path.suffix == PACK_SUFFIX) and not same_file(path, but)
        for path in (folder.iterdir() if folder.exists() else ())
    )


def _delete_rulings(folder: Path, rulings: list[tuple[str, Member]]) -> None:
    for name, member in rulings:
        with suppress(OSError):
            if (folder / name).read_bytes() == member.ruling(name):
                (folder / name).unlink()
    if not is_remote(folder):
        for emptied in {(folder / name).parent for name, _ in rulings}:
            with suppress(OSError):
                emptied.rmdir()
        with suppress(OSError):
            folder.rmdir()
