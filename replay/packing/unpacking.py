"""Taking members out of a pack, and checking them where they are."""

from collections.abc import Iterable
from pathlib import Path

from replay.cassette.copying import fingerprint, write_cassette
from replay.cassette.member import Member
from replay.cassette.opening import open_blocks
from replay.errors import CassetteError, InputError
from replay.files.locations import (
    PACK_SUFFIX,
    SUFFIX,
    PathName,
    in_pack,
    location,
    locations,
    open_pack,
    require_cassette_name,
)
from replay.files.writing import refuse_to_overwrite
from replay.judge.store import FOLDER, Rulings
from replay.packing.drafts import local_draft_of
from replay.packing.naming import named


def unpack(paths: PathName | Iterable[PathName], output: PathName, *, force: bool = False) -> list[Path]:
    """Write members as whole cassettes, with their rulings, into a folder; or one member as `NAME.cassette`.

    A damaged member keeps its gaps. One that cannot be read at all raises `CassetteError`, after the rest.
    """
    target, sources = location(output), locations(paths)
    if in_pack(target):
        raise InputError(f"cannot write into {target}; name a folder, or one cassette")
    members = named(sources, target)
    if loose := next((copies[0] for copies in members.values() if not in_pack(copies[0])), None):
        raise InputError(f"{loose} is not in a pack")
    places = {target / name: copies for name, copies in members.items()}
    if target.suffix == SUFFIX:
        require_cassette_name(target)
        if len(members) > 1:
            raise InputError(f"{target} can hold one cassette, and there are {len(members)}; name a folder")
        places = dict.fromkeys([target], *members.values())
    for path in () if force else places:
        refuse_to_overwrite(path)
    rulings, problems = Rulings(), []
    for path, copies in places.items():
        try:
            take_out(copies, path, rulings, force=force)
        except CassetteError as error:
            problems.append(str(error))
    if problems:
        whole = len(places) - len(problems)
        raise CassetteError(f"{problems[0]}; {whole} of {len(places)} cassettes were taken out in full")
    return list(places)


def take_out(copies: list[Path], path: Path, rulings: Rulings, *, force: bool = False) -> None:
    with local_draft_of(path, force=force) as draft, draft.open("wb") as file:
        write_cassette(file, open_blocks(copies[0]))
    for name, data in rulings.on(copies).items():
        # One that is already there may be of a later sitting.
        if not (ruling := path.parent / FOLDER / name).exists():
            with local_draft_of(ruling, force=True) as draft:
                draft.write_bytes(data)


def verify_pack(path: PathName) -> list[str]:
    """Read every byte of a pack, and say what is wrong with it. Nothing is, if the list is empty."""
    file = location(path)
    if file.is_dir() or ((inside := in_pack(file)) and inside.name):
        raise InputError(f"{file} is not a pack; name the whole *{PACK_SUFFIX} file")
    opened = open_pack(file, afresh=True)
    problems = []
    for name in opened.entries:
        try:
            member = Member(file / name, opened, name)
            if fingerprint(member).damaged:
                problems.append(f"{file / name} is damaged, and opens with gaps")
            for ruling in member.ruling_names:
                member.ruling(ruling)
        except CassetteError as error:
            problems.append(str(error))
    if not (problems or opened.is_intact()):
        problems.append(f"{file} is damaged, but every member reads whole; pack it again to mend it")
    return problems
