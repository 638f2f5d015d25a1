"""Writing a suite's file."""

from pathlib import Path

from replay.errors import InputError


def save_suite(file: Path, text: str, *, force: bool) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        if file.exists() and not force:
            raise InputError(f"{file} exists; choose another name, or overwrite it with --force")
        with file.open("w" if force else "x", encoding="utf-8") as stream:
            stream.write(text)
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror}") from None
