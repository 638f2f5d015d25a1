"""What a wire format has to do, and the terms that all of them share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from json import dumps
from typing import ClassVar, NamedTuple

from replay.cassette.records import Json, Role
from replay.models.tools import Tool, ToolResult, ToolUse

Object = dict[str, Json]

# What reading JSON raises when it is not JSON, or not of the shape that the API documents.
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RecursionError)


@dataclass
class Turn:
    """A message, whichever API carried it."""

    role: Role
    text: str = ""
    attachments: list[str] = field(default_factory=list)  # each is image, audio or file
    tool_calls: list[Object] = field(default_factory=list)
    answers: str = ""  # the id of the tool call that this is the result of
    commentary: bool = False  # said on the way to the answer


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
    """Methods that read raise one of `MALFORMED` for JSON of another shape."""

    path: ClassVar[str]  # how the URL's path ends
    assembly: ClassVar[type[Assembly]]
    history_field: ClassVar[str] = "messages"
    system_field: ClassVar[str | None] = None
    ends_with_done: ClassVar[bool] = False  # a stream's events have no names, and the last is `[DONE]`
    default_limit: ClassVar[int | None] = None  # on output, where the API requires one

    @property
    def api(self) -> str:
        """Its name in `PROVIDERS` and in cassettes."""
        return self.__module__.rpartition(".")[2]

    # Reading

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

    # Writing requests

    def request_path(self, base_path: str) -> str:
        return base_path + self.path

    def headers(self, key: str) -> dict[str, str]:
        """With names in lower case."""
        return {"authorization": f"Bearer {key}"} if key else {}

    def message(self, role: Role, text: str) -> Object:
        return {"role": role, "content": text}

    def json_output(self, schema: Object) -> Object:
        """The settings that hold a reply to a schema, where every model of the API takes them."""
        return {}

    @abstractmethod
    def tool(self, tool: Tool) -> Object: ...

    @abstractmethod
    def calls(self, uses: Sequence[ToolUse]) -> list[Object]:
        """Calls that no reply made, such as those of earlier context."""

    @abstractmethod
    def results(self, results: Sequence[ToolResult]) -> list[Object]: ...

    @abstractmethod
    def echo(self, reply: Object) -> list[Object]:
        """The reply as history: as received, but for what servers would refuse, such as missing ids."""

    # Replaying

    @abstractmethod
    def events(self, reply: Object, request: Object) -> Iterator[Object]:
        """The reverse of `assembly`, with each part in one piece."""

    def stream(self, reply: Object, request: Object) -> str:
        events = self.events(reply, request)
        if self.ends_with_done:
            return "".join(f"data: {dumps(event)}\n\n" for event in events) + "data: [DONE]\n\n"
        return "".join(f"event: {event['type']}\ndata: {dumps(event)}\n\n" for event in events)
