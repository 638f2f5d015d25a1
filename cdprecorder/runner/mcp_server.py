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
from mcp.types import CONNECTION_CLOSED, INVALID_PARAMS
from pydantic import ValidationError

from cdprecorder.browser.keeper import kept_program
from cdprecorder.recording.driver import CallResult
from cdprecorder.runner.endings import broken
from cdprecorder.runner.mcp_settings import Listing, filled_in
from replay.cassette.records import Json
from replay.suites.run_settings import ToolSource

_MOST_PAGES = 1000
_NOT_THE_TOOLS_FAULT = (401, 429, 502, 503, 504)
_CLOSE_SECONDS = 5
_GRACE_SECONDS = 1.0  # less than the client gives the keeper, before it kills that


class Server:
    client: Client

    def __init__(self) -> None:
        self.gone = False
        self._refusal: httpx2.Response | None = None  # of the latest request, whose status the client drops

    async def note_response(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self._refusal = response if response.is_error else None

    def explain(self, error: BaseException) -> str:
        text, refusal = str(error) or type(error).__name__, self._refusal
        return f"HTTP {refusal.status_code} {refusal.reason_phrase}: {text}" if refusal else text

    async def execute(self, name: str, given: Json) -> CallResult:
        try:
            result = await self.client.call_tool(name, given)
        except MCPError as error:
            if self.gone or (self._refusal and self._refusal.status_code in _NOT_THE_TOOLS_FAULT):
                raise broken(f"the MCP server went away: {self.explain(error)}") from None
            explained = self.explain(error)
            if error.code == CONNECTION_CLOSED:  # servers use this code for errors of their own too
                await self.tools()
            return CallResult("error", error=explained)
        except (RuntimeError, ValidationError) as error:  # the result breaks its schema, or the protocol's
            return CallResult("error", error=str(error).partition("\n")[0])
        kept = {"content", "structured_content", "is_error"}
        return CallResult(
            "completed", result.model_dump(mode="json", by_alias=True, include=kept, exclude_none=True)
        )

    async def tools(self) -> Listing:
        try:
            return await _all_tools(self.client)
        except MCPError as error:
            raise broken(f"the MCP server went away: {self.explain(error)}") from None


@asynccontextmanager
async def connect(source: ToolSource, folder: Path) -> AsyncIterator[tuple[Server, Listing]]:
    """The client lives in a task of its own, since its cancel scopes must not be crossed by a trial's limits."""
    ready: asyncio.Future[Listing] = asyncio.get_running_loop().create_future()
    server = Server()
    holding = asyncio.create_task(_hold(server, source, folder, ready))
    try:
        yield server, await ready
    finally:
        holding.cancel()
        await asyncio.wait([holding], timeout=_CLOSE_SECONDS)


async def _hold(server: Server, source: ToolSource, folder: Path, ready: "asyncio.Future[Listing]") -> None:
    try:
        async with AsyncExitStack() as exits:
            if source.mcp_command:
                environment = {**os.environ, **filled_in(source.env)}
                _require_program(source.mcp_command[0], folder, environment)
                program, *arguments = kept_program(source.mcp_command, _GRACE_SECONDS)
                process = StdioServerParameters(command=program, args=arguments, env=environment, cwd=folder)
                transport = stdio_client(process, errlog=sys.__stderr__ or sys.stderr)
            else:
                http = await exits.enter_async_context(
                    httpx2.AsyncClient(
                        headers=filled_in(source.headers),
                        timeout=None,
                        event_hooks={"response": [server.note_response]},
                    )
                )
                transport = streamable_http_client(source.mcp_url or "", http_client=http)
            server.client = await exits.enter_async_context(Client(transport))
            ready.set_result(await _all_tools(server.client))
            with suppress(asyncio.CancelledError):
                await asyncio.Event().wait()
    except Exception as error:
        cause: BaseException = error
        while isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        if not ready.done():
            ready.set_exception(broken(f"the MCP server could not be used: {server.explain(cause)}"))
    finally:
        server.gone = True


def _require_program(program: str, folder: Path, environment: dict[str, str]) -> None:
    """Behind its keeper, one that is missing would only seem to close the connection."""
    if not shutil.which(
        folder.absolute() / program if os.sep in program else program, path=environment.get("PATH")
    ):
        raise ValueError(f"{program} does not exist or cannot be run")


async def _all_tools(client: Client) -> Listing:
    """An empty cursor is a cursor. But some servers mean the end by it, and then refuse it or start again."""
    tools: dict[str, Json] = {}
    cursors: list[str | None] = [None]
    for _ in range(_MOST_PAGES):
        try:
            page = await client.list_tools(cursor=cursors[-1], cache_mode="bypass")
        except MCPError as error:
            if cursors[-1] == "" and error.code == INVALID_PARAMS:
                return list(tools.values())
            raise
        tools |= {
            tool.name: tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in page.tools
        }
        if page.next_cursor is None or ("" in cursors and page.next_cursor in cursors):
            return list(tools.values())
        cursors.append(page.next_cursor)
    raise ValueError(f"its listing has more than {_MOST_PAGES} pages")
