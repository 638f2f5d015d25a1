"""What the scripted agents can do in the browser, in plain CDP."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp

from cdprecorder.browser.connection import Connection
from cdprecorder.browser.tabs import session_on
from cdprecorder.plumbing.cdp import Params
from replay.cassette.records import Json
from replay.errors import RecordingError


class Tab:
    def __init__(self, connection: Connection, session: str, frame: str) -> None:
        self._connection, self._session, self._frame = connection, session, frame

    async def call(self, tool: str, **arguments: Json) -> Json:
        """Call one of the page's WebMCP tools, and return its output."""
        responded = self._connection.next_event("WebMCP.toolResponded", self._session)
        await self._send("WebMCP.invokeTool", {"frameId": self._frame, "toolName": tool, "input": arguments})
        response = await responded
        if response["status"] != "Completed":
            raise RecordingError(f"{tool} did not complete: {response}")
        return response["output"]

    async def click(self, selector: str) -> None:
        node = await self._node(selector)
        await self._send("DOM.scrollIntoViewIfNeeded", node)
        corners = (await self._send("DOM.getContentQuads", node))["quads"][0]
        point = {"x": sum(corners[::2]) / 4, "y": sum(corners[1::2]) / 4}
        for step in ("mousePressed", "mouseReleased"):
            await self._send(
                "Input.dispatchMouseEvent", {"type": step, "button": "left", "clickCount": 1, **point}
            )

    async def type(self, selector: str, text: str) -> None:
        await self._send("DOM.focus", await self._node(selector))
        for key in text:
            await self._send("Input.dispatchKeyEvent", {"type": "keyDown", "key": key, "text": key})
            await self._send("Input.dispatchKeyEvent", {"type": "keyUp", "key": key})

    async def text(self, selector: str) -> str:
        return str(await self._wait_for(selector, "element.textContent"))

    async def wait_for_tools(self) -> None:
        await self._send("WebMCP.enable", {})
        await self._poll("document.modelContext.getTools().then(tools => tools.length || null)")

    async def _node(self, selector: str) -> Params:
        await self._wait_for(selector, "true")
        root = (await self._send("DOM.getDocument", {"depth": 0}))["root"]["nodeId"]
        return await self._send("DOM.querySelector", {"nodeId": root, "selector": selector})

    async def _wait_for(self, selector: str, expression: str) -> Json:
        """The value of `expression`, once the selector finds an `element`."""
        return await self._poll(
            f"{{ const element = document.querySelector({json.dumps(selector)}); element && {expression} }}"
        )

    async def _poll(self, expression: str) -> Json:
        question = {"expression": expression, "returnByValue": True, "awaitPromise": True}
        while (value := (await self._send("Runtime.evaluate", question))["result"].get("value")) is None:
            await asyncio.sleep(0.02)
        return value

    async def _send(self, method: str, params: Params) -> Params:
        return await self._connection.send(method, params, self._session)


@asynccontextmanager
async def open_tab(http: aiohttp.ClientSession, cdp_url: str) -> AsyncIterator[Tab]:
    """The tab in which the site is open."""
    async with http.get(f"{cdp_url}/json/version") as response:
        socket_url = (await response.json())["webSocketDebuggerUrl"]
    async with Connection.open(socket_url) as connection:
        targets = (await connection.send("Target.getTargets"))["targetInfos"]
        site = next(t["targetId"] for t in targets if t["type"] == "page" and t["url"].startswith("http"))
        async with session_on(connection, site) as session:
            tab = Tab(connection, session, site)
            await tab.wait_for_tools()
            yield tab
