"""An MCP server over stdio whose tools change, fail in several ways, and come after an empty cursor."""

import asyncio
import os

from mcp import MCPError, stdio_server, types
from mcp.server import Server

later = []


async def list_tools(_, asked):
    first = not asked or asked.cursor is None
    listed = [
        types.Tool(name=name, input_schema={"type": "object"}, output_schema=SCHEMAS.get(name))
        for name in (["login"] if first else ["close", "count", "refuse", "die", *later])
    ]
    return types.ListToolsResult(tools=listed, next_cursor="" if first else None)


async def call_tool(_, asked):
    if asked.name == "die":
        os._exit(1)
    if asked.name == "close":
        raise MCPError(code=-32000, message="Ticket 12 is already closed")
    later[:] = ["flights"]
    return types.CallToolResult(
        content=[types.TextContent(type="text", text=text) for text in ("UA1", "UA2")],
        structured_content={"total": "two"},
        is_error=asked.name == "refuse",
    )


async def over_stdio():
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


SCHEMAS = {"count": {"type": "object", "properties": {"total": {"type": "number"}}}}
server = Server("changing", on_list_tools=list_tools, on_call_tool=call_tool)
asyncio.run(over_stdio())
