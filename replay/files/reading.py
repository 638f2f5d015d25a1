"""Reading the text files that users name."""

import os
from pathlib import Path

from replay.errors import InputError

LFS_POINTER = "version https://git-lfs"


def read_text(path: Path, kind: str, most_megabytes: int) -> str:
    """UTF-8, with or without a byte-order mark. `kind` is what the file should be, such as "a suite"."""
    most, parts = most_megabytes * 1_000_000, []
    try:
        with path.open(encoding="utf-8-sig") as file:
            size, read = os.fstat(file.fileno()).st_size, 0
            # A pipe has no size, so what is read is counted too.
            while max(size, read) <= most and (part := file.read(1 << 20)):
                parts.append(part)
                read += len(part)
        if max(size, read) > most:
            raise InputError(f"{path} is larger than {most_megabytes:,} MB, the limit for {kind}")
        text = "".join(parts)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text, which {kind} must be") from None
    except MemoryError:
        parts.clear()
        raise InputError(f"cannot read {path}: there is not enough memory") from None
    if text.startswith(LFS_POINTER):
        raise InputError(f"{path} is a Git LFS pointer, not {kind}; run `git lfs pull`")
    return text
