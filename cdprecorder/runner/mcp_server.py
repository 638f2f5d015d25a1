"""An MCP server as a source of tools, over stdio or streamable HTTP."""

import asyncio
import os
import shutil
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from cdprecorder.browser.keeper import kept_program
from cdprecorder.recording.driver import CallResult
from cdprecorder.runner.endings import broken
from cdprecorder.runner.listed_stage import Execute, definition_of
from cdprecorder.runner.mcp_settings import filled_in
from replay.cassette.records import Json
from replay.suites.run_settings import ToolDefinition, ToolSource

_MOST_PAGES = 1000
_CLOSE_SECONDS = 5
_GRACE_SECONDS = 1.0  # less than the client gives the keeper, before it kills that


@asynccontextmanager
async def connect(source: ToolSource, folder: Path) -> AsyncIterator[tuple[list[ToolDefinition], Execute]]:
    """The client lives in a task of its own, since its cancel scopes must not be crossed by a trial's limits."""
    ready: asyncio.Future[tuple[Client, list[ToolDefinition]]] = asyncio.get_running_loop().create_future()
    holding = asyncio.create_task(_hold(source, folder, ready))
    try:
        client, definitions = await ready

        async def execute(name: str, given: Json) -> CallResult:
            try:
                result = await client.call_tool(name, given)
            except MCPError as error:
                if holding.done() or "closed" in str(error).lower():
                    raise broken(f"the MCP server went away: {error}") from None
                return CallResult("error", error=str(error))
            return CallResult(
                "completed",
                result.model_dump(
                    mode="json",
                    by_alias=True,
                    include={"content", "structured_content", "is_error"},
                    exclude_none=True,
                ),
            )

        yield definitions, execute
    finally:
        holding.cancel()
        await asyncio.wait([holding], timeout=_CLOSE_SECONDS)


async def _hold(
    source: ToolSource, folder: Path, ready: "asyncio.Future[tuple[Client, list[ToolDefinition]]]"
) -> None:
    try:
        async with AsyncExitStack() as exits:
            if source.mcp_command:
                environment = {**os.environ, **filled_in(source.env)}
                _require_program(source.mcp_command[0], folder, environment)
                program, *arguments = kept_program(source.mcp_command, _GRACE_SECONDS)
                server = StdioServerParameters(command=program, args=arguments, env=environment, cwd=folder)
                transport = stdio_client(server, errlog=sys.__stderr__ or sys.stderr)
            else:
                http = await exits.enter_async_context(
                    httpx2.AsyncClient(headers=filled_in(source.headers), timeout=None)
                )
                transport = streamable_http_client(source.mcp_url or "", http_client=http)
            client = await exits.enter_async_context(Client(transport))
            ready.set_result((client, await _all_tools(client)))
            with suppress(asyncio.CancelledError):
                await asyncio.Event().wait()
    except Exception as error:
        cause: BaseException = error
        while isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        if not ready.done():
            ready.set_exception(broken(f"the MCP server could not be used: {cause or type(cause).__name__}"))


def _require_program(program: str, folder: Path, environment: dict[str, str]) -> None:
    """Behind its keeper, one that is missing would only seem to close the connection."""
    if not shutil.which(
        folder.absolute() / program if os.sep in program else program, path=environment.get("PATH")
    ):
        raise ValueError(f"{program} does not exist or cannot be run")


async def _all_tools(client: Client) -> list[ToolDefinition]:
    definitions, cursor = [], None
    for _ in range(_MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        definitions += [
            definition_of(tool.model_dump(mode="json", by_alias=True, exclude_none=True))
            for tool in page.tools
        ]
        if not (cursor := page.next_cursor):
            return definitions
    raise ValueError(f"its listing has more than {_MOST_PAGES} pages")
