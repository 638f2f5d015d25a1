"""What of a request's body can be read as text."""

import re
from collections.abc import Iterator

from replay.cassette.placeholders import OMITTED

_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a]")  # the separators above these are used between texts
_BOUNDARY = re.compile(r'boundary=(?:"([^"]+)"|([^;\s]+))', re.IGNORECASE)
_CHARSET = re.compile(r'charset="?([\w-]+)', re.IGNORECASE)
_FILE_NAME = re.compile(rb'filename="[^"]', re.IGNORECASE)


def as_text(data: bytes, content_type: str = "") -> str | None:
    charset = _CHARSET.search(content_type)
    try:
        return None if _BINARY.search(data) else data.decode(charset[1] if charset else "utf-8")
    except (ValueError, LookupError):
        return None


def multipart_text(data: bytes, content_type: str) -> str | None:
    """A placeholder stands for each part that is not text, and for each file whose content is missing."""
    pieces = []
    for head, content, tail in _parts(data, content_type):
        readable = not _is_a_missing_file(head, content) and as_text(content) is not None
        pieces += [head, content if readable else OMITTED.encode(), tail]
    return as_text(b"".join(pieces))


def lacks_a_file(data: bytes, content_type: str) -> bool:
    return any(_is_a_missing_file(head, content) for head, content, _ in _parts(data, content_type))


def file_contents(data: bytes, content_type: str) -> list[bytes]:
    """Empty for one that is missing."""
    return [content for head, content, _ in _parts(data, content_type) if _FILE_NAME.search(head)]


def _is_a_missing_file(head: bytes, content: bytes) -> bool:
    """Chrome gives a file from the disk as an empty part, so one that was empty cannot be told from it."""
    return not content and _FILE_NAME.search(head) is not None


def _parts(data: bytes, content_type: str) -> Iterator[tuple[bytes, bytes, bytes]]:
    """Each part's headers, its content and the boundary after it. Joined, they are `data`."""
    if not (found := _BOUNDARY.search(content_type)):
        yield data, b"", b""
        return
    boundary = b"\r\n--" + (found[1] or found[2]).encode()
    *parts, rest = data.split(boundary)
    for part in parts:
        head, blank_line, content = part.partition(b"\r\n\r\n")
        yield head + blank_line, content, boundary
    yield b"", b"", rest
