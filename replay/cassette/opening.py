"""From a path to a cassette's blocks. This is where a pack's member comes to be read as any cassette is."""

import io
from functools import partial
from pathlib import Path

from replay.cassette.block_store import FileBlocks
from replay.cassette.member import Member
from replay.errors import CassetteError
from replay.files.locations import in_pack, open_for_ranges, open_pack, reading

_HELD_WHOLE = 1 << 20  # a file up to this size is read in one go


def open_blocks(path: Path) -> FileBlocks | Member:
    with reading(path):
        if inside := in_pack(path):
            pack = open_pack(inside.pack)
            if not inside.name:
                example = f", such as {path / next(iter(pack.entries))}" if pack.entries else ""
                raise CassetteError(f"{path} is a pack; name one of its cassettes{example}")
            return Member(path, pack, inside.name)
        if path.stat().st_size <= _HELD_WHOLE:
            return FileBlocks(path, partial(io.BytesIO, path.read_bytes()))
        return FileBlocks(path, partial(open_for_ranges, path))
