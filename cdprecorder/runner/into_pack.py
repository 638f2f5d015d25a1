"""A run into a pack. Trials are recorded into a folder beside it, which an interrupted run leaves to resume."""

from collections.abc import Collection
from contextlib import nullcontext, suppress
from pathlib import Path

from replay.files.locations import PACK_SUFFIX, find_cassettes, is_remote
from replay.files.writing import claimed
from replay.judge.store import Rulings
from replay.packing.naming import named
from replay.packing.packing import Packed, write_pack
from replay.packing.unpacking import take_out


def is_pack_name(place: Path) -> bool:
    return place.name.endswith(PACK_SUFFIX) and not place.is_dir()


def working_folder(target: Path) -> Path:
    return target.with_name(f"{target.name}.recording")


def spread_out(target: Path) -> None:
    """With the old members in the folder, `--resume` and `--force` mean what they mean for any folder."""
    rulings = Rulings()
    for member in find_cassettes([target]) if target.exists() else ():
        if not (path := working_folder(target) / member.relative_to(target).as_posix()).exists():
            take_out([member], path, rulings)


def gather_up(target: Path, recorded: Collection[Path]) -> tuple[Packed, list[Path]]:
    """Also gives where each of `recorded` now is. An attempt that replaced nothing stays in the folder."""
    folder = working_folder(target)
    with nullcontext() if is_remote(target) else claimed(target):
        spread_out(target)  # another run may have packed the folder since
        packed = write_pack(named([folder], target), target, force=True, delete=True)
    if not is_remote(folder):
        for emptied in [*sorted(folder.rglob("*"), reverse=True), folder]:
            with suppress(OSError):
                emptied.rmdir()
    members = set(packed.members)
    return packed, [target / path.name if target / path.name in members else path for path in recorded]
