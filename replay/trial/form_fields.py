"""The fields of a form as it was sent. A name that is repeated gets a list."""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import parse_qsl

if TYPE_CHECKING:
    from email.message import EmailMessage
    from email.policy import EmailPolicy

T = TypeVar("T")
Fields = dict[str, str | list[str]]


def urlencoded_fields(text: str) -> Fields:
    return gathered(parse_qsl(text, keep_blank_values=True))


def multipart_fields(data: bytes, content_type: str) -> Fields | None:
    """A file stands by its name, unless it is JSON. None if the body cannot be read."""
    if (bare := data.strip()).endswith(b"--") and b"\n" not in bare:
        return {}  # a form with no fields is its last boundary alone
    try:
        return gathered(_parts(data, content_type))
    except (IndexError, ValueError, RecursionError):  # the parser raises these on some broken headers
        return None


@cache
def _policy() -> "EmailPolicy[EmailMessage]":
    """The parser reads a header again each time that it looks at it, which is nearly all of its work."""
    from email.policy import HTTP

    return HTTP.clone(header_factory=lru_cache(maxsize=1024)(HTTP.header_factory))


def _parts(data: bytes, content_type: str) -> Iterator[tuple[str, str]]:
    from email import message_from_bytes

    message = message_from_bytes(f"Content-Type: {content_type}\r\n\r\n".encode() + data, policy=_policy())
    if message.defects or not message.is_multipart():
        raise ValueError("not a whole multipart body")
    for part in message.iter_parts():
        file, content = part.get_filename(), part.get_payload(decode=True)
        text = content.decode(errors="replace") if isinstance(content, bytes) else ""
        name = str(part.get_param("name", "", header="content-disposition"))
        yield name, text if file is None or part.get_content_subtype() == "json" else file


def gathered(pairs: Iterable[tuple[str, T]]) -> dict[str, T | list[T]]:
    fields: dict[str, list[T]] = {}
    for name, value in pairs:
        fields.setdefault(name, []).append(value)
    return {name: values if values[1:] else values[0] for name, values in fields.items()}
