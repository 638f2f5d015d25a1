"""The parts of a suite that say where a trial's tools come from, and under which conditions it runs."""

from typing import Self

from pydantic import Field, model_validator

from replay.cassette.records import Json
from replay.checks.schema import Mistake, Model, Text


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
