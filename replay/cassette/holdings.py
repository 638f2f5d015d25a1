"""What each field of a record holds, which decides how it is redacted. A field that does not say is refused."""

import enum
from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any, ClassVar, Literal, get_args, get_origin

import msgspec


class Holds(enum.Enum):
    ID = enum.auto()  # made by us or by Chrome, never from a page's or an agent's text
    NAME = enum.auto()  # says what something is; `--metadata-only` keeps it
    URL = enum.auto()  # or another address; `--metadata-only` keeps it up to its query
    HEADERS = enum.auto()  # `--metadata-only` keeps their names
    PAYLOAD = enum.auto()
    CONTENT = enum.auto()  # the record is there only to hold it


Id = Annotated[str, Holds.ID]
Name = Annotated[str, Holds.NAME]
Url = Annotated[str, Holds.URL]
Text = Annotated[str, Holds.PAYLOAD]
Payload = Annotated[Any, Holds.PAYLOAD]


def _parts(annotation: Any) -> Iterator[Holds | None]:
    """For each part that can be text or bytes. None for one that does not say."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated and (declared := [each for each in arguments if isinstance(each, Holds)]):
        yield declared[0]
    elif origin is Annotated:
        yield from _parts(arguments[0])
    elif origin and origin is not Literal:
        for argument in arguments:
            yield from _parts(argument)
    elif isinstance(annotation, type) and issubclass(annotation, msgspec.Struct):
        # Redaction does not enter it, so it may hold nothing that would need to be.
        yield from (holds if holds is Holds.ID else None for holds in holdings(annotation).values())
    elif not origin and annotation not in (int, float, bool, type(None)):
        yield None


@cache
def holdings(kind: type[msgspec.Struct]) -> dict[str, Holds]:
    """Of the fields that can be text or bytes."""
    annotations = {
        name: annotation
        for base in reversed(kind.__mro__)
        for name, annotation in vars(base).get("__annotations__", {}).items()
        if get_origin(annotation) is not ClassVar
    }
    found = {}
    for name in kind.__struct_fields__:
        match list(set(_parts(annotations[name]))):
            case [Holds() as holds]:
                found[name] = holds
            case [_, *_]:
                raise TypeError(
                    f"{kind.__name__}.{name} must say what it holds, as `Text`, `Name` or `Url` do"
                )
    return found


@cache
def text_fields(kind: type[msgspec.Struct]) -> tuple[str, ...]:
    """Those in which a secret is sought."""
    return tuple(name for name, holds in holdings(kind).items() if holds not in (Holds.ID, Holds.CONTENT))
