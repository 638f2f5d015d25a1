"""What a wire format can do: be read by the tap, be replayed, and be written by our own client."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from json import dumps
from typing import ClassVar, NamedTuple, Self

from replay.cassette.records import Json, Role
from replay.models.tools import Tool, ToolResult, ToolUse

Object = dict[str, Json]

# What reading JSON raises when it is not JSON, or not of the shape that the API documents.
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RecursionError)

ARGUMENTS = ("input", "args")  # the fields that hold a call's own arguments as an object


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


class RequestHead(NamedTuple):
    method: str
    path: str  # decoded, with no slash at its end
    query: Mapping[str, str]
    headers: Mapping[str, str]


class Request(NamedTuple):
    settings: Object  # everything but the history
    history: list[bytes | memoryview]  # each message as JSON


class Assembly(ABC):
    """Builds a reply's unstreamed form from the events of its stream."""

    finished = False  # the stream has said that the reply is whole

    @abstractmethod
    def add(self, event: Object) -> None: ...

    @abstractmethod
    def body(self) -> Object: ...


class Reader(ABC):
    """All that the tap needs. Its methods raise one of `MALFORMED` for JSON of another shape."""

    assembly: ClassVar[type[Assembly]]
    history_field: ClassVar[str] = "messages"
    system_field: ClassVar[str | None] = None
    usage_field: ClassVar[str] = "usage"
    streams_as_array: ClassVar[bool] = False  # a stream may be one JSON array in place of events
    ends_with_done: ClassVar[bool] = False  # a stream's events have no names, and the last is `[DONE]`

    @property
    def api(self) -> str:
        """Its name in `PROVIDERS` and in cassettes."""
        return self.__module__.rpartition(".")[2]

    @abstractmethod
    def recognise(self, head: RequestHead) -> Self | None:
        """The reader of this POST, if it is of this API. That may keep what the URL says, for `complete`."""

    def complete(self, request: Request) -> Request:
        """The request as it is stored and compared, with `model` and `stream` among its settings."""
        return request

    def instructions(self, value: Json) -> Turn:
        """Read `system_field`."""
        return self.turns({"role": "system", "content": value})[0]

    @abstractmethod
    def turns(self, message: Json) -> list[Turn]:
        """What one item of a request's history says."""

    @abstractmethod
    def reply_turns(self, reply: Object) -> list[Turn]: ...

    @abstractmethod
    def usage(self, counts: Object) -> Usage:
        """Read the `usage_field` of a reply."""

    @abstractmethod
    def stopped_early(self, reply: Object) -> str | None:
        """The provider's reason, if it was not the model that ended the reply."""

    def continues(self, request: Object) -> Json:
        """Names the history that the server holds, if the request leaves it out."""
        return None


class Replayer(Reader):
    """It can give a recorded reply as a stream. An unstreamed one needs only a `Reader`."""

    @abstractmethod
    def events(self, reply: Object, request: Object) -> Iterator[Object]:
        """The reverse of `assembly`, with each part in one piece."""

    def stream(self, reply: Object, request: Object) -> str:
        events = self.events(reply, request)
        if self.ends_with_done:
            return "".join(f"data: {dumps(event)}\n\n" for event in events) + "data: [DONE]\n\n"
        return "".join(f"event: {event['type']}\ndata: {dumps(event)}\n\n" for event in events)


class Writer(Reader):
    """It can ask a model."""

    path: ClassVar[str]  # below the base URL

    def recognise(self, head: RequestHead) -> Self | None:
        return self if head.path.endswith(self.path) else None

    def default_limit(self, model: str) -> int | None:
        """On output, where the API requires one."""
        return None

    def for_other_tools(self, history: list[Object]) -> list[Object]:
        """What of the history may be sent once the tools on offer have changed."""
        return history

    def request_path(self, base_path: str) -> str:
        return base_path + self.path

    def headers(self, key: str) -> dict[str, str]:
        """With names in lower case."""
        return {"authorization": f"Bearer {key}"} if key else {}

    def message(self, role: Role, text: str) -> Object:
        return {"role": role, "content": text}

    def json_output(self, schema: Object, model: str) -> Object:
        """The settings that hold a reply to a schema, if the model takes any."""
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
