"""Writing the files that users ask for."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from replay.errors import InputError


def refuse_to_overwrite(path: Path) -> None:
    if path.is_file():
        raise InputError(f"{path} exists; choose another name, or pass --force to overwrite it")


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Makes the folder that holds `path`, and names it in any failure of the work inside."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def write_text(path: Path, text: str | bytes, *, force: bool = True, append: bool = False) -> None:
    if not force:
        refuse_to_overwrite(path)
    with writing_to(path), path.open("ab" if append else "wb" if force else "xb") as file:
        file.write(text.encode() if isinstance(text, str) else text)
