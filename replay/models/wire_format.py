"""What the three APIs have in common."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from replay.cassette.records import Json, ModelApi, Role

Object = dict[str, Json]

# What reading JSON raises when it is not JSON, or not of the shape that the API documents.
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RecursionError)

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}
_ATTACHMENTS = {"image": "image", "screenshot": "image", "audio": "audio", "file": "file", "document": "file"}


@dataclass
class Turn:
    """A message, whichever API carried it."""

    role: Role
    text: str = ""
    attachments: list[str] = field(default_factory=list)  # each is image, audio or file
    tool_calls: list[Object] = field(default_factory=list)
    answers: str = ""  # the id of the tool call that this is the result of


class Usage(NamedTuple):
    """None where the reply does not say."""

    input_tokens: int | None = None
    output_tokens: int | None = None


class Assembly(ABC):
    """Builds a reply's unstreamed form from the events of its stream."""

    finished = False  # the stream has said that the reply is whole

    @abstractmethod
    def add(self, event: Object) -> None: ...

    @abstractmethod
    def body(self) -> Object: ...


class WireFormat(ABC):
    """Methods raise one of `MALFORMED` for JSON of another shape."""

    api: ClassVar[ModelApi]
    path: ClassVar[str]  # how the URL's path ends
    history_field: ClassVar[str] = "messages"
    system_field: ClassVar[str | None] = None
    assembly: ClassVar[type[Assembly]]

    @abstractmethod
    def turns(self, message: Json) -> list[Turn]:
        """What one item of a request's history says."""

    @abstractmethod
    def reply_turns(self, reply: Object) -> list[Turn]: ...

    @abstractmethod
    def usage(self, counts: Object) -> Usage:
        """Read the `usage` of a reply."""

    @abstractmethod
    def stopped_early(self, reply: Object) -> str | None:
        """The provider's reason, if it was not the model that ended the reply."""

    def continues(self, request: Object) -> Json:
        """Names the history that the server holds, if the request leaves it out."""
        return None


def turn(role: str, content: Json) -> Turn:
    """`content` is text, null, or a list of parts in any of the three spellings."""
    texts, attachments = [], []
    for part in content if isinstance(content, list) else [content]:
        if isinstance(part, str):
            texts.append(part)
        elif isinstance(part, dict):
            texts.append(part.get("text") or part.get("refusal") or "")
            kind = str(part.get("type"))
            attachments += [name for word, name in _ATTACHMENTS.items() if word in kind]
    return Turn(_ROLES.get(role, "user"), "\n".join(filter(None, texts)), attachments)


def tool_call(identity: Json, name: Json, arguments: Json) -> Object:
    """Arguments that are not JSON, such as those that were cut off, stay text."""
    if isinstance(arguments, str):
        arguments = parsed_arguments(arguments)
    return {"id": str(identity or ""), "name": str(name or ""), "input": arguments}


def parsed_arguments(text: str) -> Json:
    try:
        return json.loads(text or "{}")
    except ValueError:
        return text


def count(counts: Mapping[str, Json], name: str) -> int | None:
    value = counts.get(name)
    return value if type(value) is int and 0 <= value < 2**48 else None


def without_nulls(fields: Object | None) -> Object:
    return {name: value for name, value in (fields or {}).items() if value is not None}
