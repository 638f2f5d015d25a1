"""The parts of a suite that say how a trial is run: its limits, its browser, its tools and its conditions."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from replay.cassette.records import Json, Role
from replay.checks.strict_model import Mistake, Model, Text


class ToolCall(Model):
    """A call whose input is sent as it stands."""

    name: Text
    input: dict[str, Json] = Field(default_factory=dict)


class ContextMessage(Model):
    """An earlier message. Calls in it are neither run nor graded."""

    nullable = ("output",)

    role: Role
    text: str = ""
    tool_calls: list[ToolCall] = Field(default_factory=list)
    name: str | None = None  # of the tool that a `tool` message comes from
    output: Json = None


class Limits(Model):
    """What stops a trial. Null lifts a limit."""

    nullable = ("seconds", "conversation_seconds", "tool_seconds", "steps", "calls", "result_characters")

    seconds: PositiveFloat | None = 120
    conversation_seconds: PositiveFloat | None = None  # leaves out loading and set-up
    tool_seconds: PositiveFloat | None = 45
    turns: PositiveInt = 8  # of a scenario
    steps: PositiveInt | None = 8  # model requests in one turn
    calls: PositiveInt | None = 32
    result_characters: PositiveInt | None = 20_000
    slow_tool: Literal["stop", "error"] = "stop"  # `error` tells the agent, and lets it go on
    running_out: Literal["fail", "grade"] = "fail"


class AgentModel(Model):
    """The agent's model, where the command line names none."""

    endpoint: Text | None = None  # the whole URL that takes Chat Completions requests
    model: Text | None = None
    api_key_env: Text | None = None


class BrowserSettings(Model):
    path: Text | None = None
    args: list[str] = Field(default_factory=list)
    startup_seconds: PositiveFloat = 30  # for the browser to start, and again for the page to load
    minimum_tools: NonNegativeInt = 1  # to wait for before the agent starts
    tool_wait_seconds: NonNegativeFloat = 10


class ToolDefinition(Model):
    nullable = ("mock_output",)

    name: Text
    description: str = ""
    input_schema: dict[str, Json] = Field(default_factory=dict)
    annotations: dict[str, Json] = Field(default_factory=dict)
    mock_output: Json = None  # where the case's expected calls give none


class ToolSource(Model):
    """Tools that need no browser. Give one of `definitions`, `file`, `mcp_command` and `mcp_url`."""

    definitions: list[ToolDefinition] | None = None
    file: Text | None = None  # WebMCP Evals' schema.json
    mcp_command: list[str] | None = Field(default=None, min_length=1)
    mcp_url: Text | None = None
    env: dict[str, str] = Field(default_factory=dict)  # for the command; `$NAME` is filled in
    headers: dict[str, str] = Field(default_factory=dict)  # for the URL; likewise
    execute: bool = False  # really call the MCP server's tools

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(map(self.given, ("definitions", "file", "mcp_command", "mcp_url"))) != 1:
            raise Mistake("give exactly one of: definitions, file, mcp_command, mcp_url")
        if self.execute and not (self.mcp_command or self.mcp_url):
            raise Mistake("only an MCP server's tools can be executed", "execute")
        return self


class Condition(Model):
    """One variant that every case is run under. One with tools of its own is what Arcade calls a track."""

    id: Text
    url: Text | None = None
    system: str | None = None
    tools: ToolSource | None = None
    metadata: dict[str, Json] = Field(default_factory=dict)  # for hooks to read
