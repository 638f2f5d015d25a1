"""An MCP server that lists one tool a page, and logs each real call: `paged_mcp_server.py [PORT]`."""

import asyncio
import sys
from pathlib import Path

import uvicorn
from mcp import stdio_server, types
from mcp.server import Server


async def list_tools(_, asked):
    page = int(asked.cursor) if asked and asked.cursor else 0
    listed = types.Tool(name=f"tool{page}", input_schema={"type": "object"})
    return types.ListToolsResult(tools=[listed], next_cursor=str(page + 1) if page < 2 else None)


async def call_tool(_, asked):
    Path("really-called").touch()
    return types.CallToolResult(content=[types.TextContent(type="text", text=f"ran {asked.name}")])


async def over_stdio():
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


server = Server("paged", on_list_tools=list_tools, on_call_tool=call_tool)
if sys.argv[1:]:
    uvicorn.run(server.streamable_http_app(), host="127.0.0.1", port=int(sys.argv[1]), log_level="error")
else:
    asyncio.run(over_stdio())
