"""A trial on a list of tools, with no browser: their outputs are mocked, or an MCP server gives them."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from cdprecorder.capture.conversation import Conversation
from cdprecorder.recording.driver import CallResult
from cdprecorder.recording.options import RecordOptions
from cdprecorder.runner.mcp_settings import Listing
from cdprecorder.runner.stage import Stage
from replay.cassette.records import (
    NO_BROWSER,
    CallEnded,
    CallStarted,
    ClientConnected,
    Gap,
    Json,
    ToolAdded,
    ToolRemoved,
)
from replay.cassette.writer import CassetteWriter
from replay.errors import InputError
from replay.models.tools import Tool
from replay.suites.document import read_document
from replay.suites.model import Case
from replay.suites.run_settings import ToolDefinition, ToolSource
from replay.trial.calls import NO_SUCH_TOOL

Execute = Callable[[str, Json], Awaitable[CallResult]]


def definition_of(tool: dict[str, Json]) -> ToolDefinition:
    """From MCP's own spelling, which WebMCP Evals' `schema.json` shares."""
    hints = {name.removesuffix("Hint"): value for name, value in (tool.get("annotations") or {}).items()}
    return ToolDefinition(
        name=tool["name"],
        description=tool.get("description") or "",
        input_schema=tool.get("inputSchema") or {},
        annotations=hints,
    )


def read_definitions(file: Path) -> list[ToolDefinition]:
    value = read_document(file).value
    try:
        definitions = [definition_of(tool) for tool in (value["tools"] if isinstance(value, dict) else value)]
    except (LookupError, TypeError, ValueError, AttributeError):
        definitions = []
    if not definitions:
        raise InputError(f'{file} should be {{"tools": [{{"name": …, "description": …, "inputSchema": …}}]}}')
    names = [definition.name for definition in definitions]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"{file} defines the tool {twice} twice")
    return definitions


class ListedStage(Stage):
    def __init__(
        self, writer: CassetteWriter, source: ToolSource, folder: Path, case: Case, exits: AsyncExitStack
    ) -> None:
        super().__init__(writer, Conversation(writer))
        self._source, self._folder, self._exits = source, folder, exits
        self._definitions: dict[str, ToolDefinition] = {}
        self._execute: Execute = self._mock
        self._unused = list(case.expected_calls)
        self._list_again: Callable[[], Awaitable[Listing]] | None = None
        self._may_have_changed = False

    async def open(self, url: str | None) -> None:
        if self._source.file:
            self._offer(read_definitions(self._folder / self._source.file), {})
        elif self._source.definitions is not None:
            self._offer(self._source.definitions, {})
        else:
            from cdprecorder.runner.mcp_server import connect

            server, listing = await self._exits.enter_async_context(connect(self._source, self._folder))
            self._offer_listed(listing)
            if self._source.execute:
                self._execute, self._list_again = server.execute, server.tools

    async def catch_up(self) -> None:
        """A server's word that its list has changed may come after the result, or never, so we ask."""
        if self._list_again and self._may_have_changed:
            self._may_have_changed = False
            self._offer_listed(await self._list_again())

    def _offer_listed(self, listing: Listing) -> None:
        output_schemas = {tool["name"]: tool.get("outputSchema") for tool in listing}
        self._offer([definition_of(tool) for tool in listing], output_schemas)

    def _offer(self, definitions: Sequence[ToolDefinition], output_schemas: dict[str, Json]) -> None:
        earlier, self._definitions = self._definitions, {tool.name: tool for tool in definitions}
        for name in (name for name in earlier if name not in self._definitions):
            self.writer.write(ToolRemoved(name=name))
        for tool in (tool for tool in definitions if tool != earlier.get(tool.name)):
            self.writer.write(
                ToolAdded(
                    name=tool.name,
                    description=tool.description,
                    input_schema=tool.input_schema,
                    output_schema=output_schemas.get(tool.name),
                    annotations=tool.annotations,
                )
            )

    def tools(self) -> list[Tool]:
        return [Tool(tool.name, tool.description, tool.input_schema) for tool in self._definitions.values()]

    async def call(self, name: str, given: Json, seconds: float | None, *, setup: bool = False) -> CallResult:
        if name not in self._definitions:
            return self.refuse(name, given, NO_SUCH_TOOL)
        number = self._start(name, given, setup)
        try:
            result = await asyncio.wait_for(self._execute(name, given), seconds)
        except TimeoutError:
            result = CallResult.after_waiting(seconds)
        self._may_have_changed = not result.timed_out  # a server that is stuck would not list them
        return self._end(number, result)

    def refuse(self, name: str, given: Json, error: str) -> CallResult:
        return self._end(self._start(name, given, False), CallResult("error", error=error), refused=True)

    def _start(self, name: str, given: Json, setup: bool) -> int:
        number = self.writer.next_number(CallStarted)
        self.writer.write(CallStarted(number=number, name=name, input=given, setup=setup))
        return number

    def _end(self, number: int, result: CallResult, *, refused: bool = False) -> CallResult:
        self.writer.write(
            CallEnded(
                call=number, status=result.status, output=result.output, error=result.error, refused=refused
            )
        )
        return result

    async def _mock(self, name: str, _: Json) -> CallResult:
        """The first unused expected call of that name gives the output, then the tool's definition."""
        position = next((position for position, call in enumerate(self._unused) if call.name == name), None)
        expected = None if position is None else self._unused.pop(position)
        holder = next(
            (each for each in (expected, self._definitions[name]) if each and each.given("mock_output")), None
        )
        return CallResult("completed", holder.mock_output if holder else {})


@asynccontextmanager
async def listed_stage(
    path: Path, options: RecordOptions, source: ToolSource, folder: Path, case: Case
) -> AsyncIterator[ListedStage]:
    writer = CassetteWriter(path, options.started(), force=options.force, redactor=options.redactor())
    writer.write(ClientConnected(user_agent="cdprecorder"))
    writer.write(Gap(subjects=["network", "effects"], reason=NO_BROWSER, cause="no_browser"))
    async with AsyncExitStack() as exits:
        stage = ListedStage(writer, source, folder, case, exits)
        try:
            yield stage
        finally:
            await stage.conversation.close()
            await asyncio.to_thread(writer.close, stage.ended)
