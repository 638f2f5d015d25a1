"""Clients written for Chrome 160 key tools by `toolId`. For an older browser, the name serves as one."""

import json

from cdprecorder.proxy.commands import Command, encode

EVENTS = frozenset({"WebMCP.toolsAdded", "WebMCP.toolsRemoved", "WebMCP.toolInvoked"})


class ToolIdShim:
    def __init__(self) -> None:
        self._browser_has_ids = False

    def event(self, data: bytes) -> bytes:
        message = json.loads(data)
        params = message["params"]
        for tool in params.get("tools", [params]):
            if "toolId" in tool:
                self._browser_has_ids = True
                return data
            tool["toolId"] = tool.get("name") or tool.get("toolName")
        return encode(message)

    def invocation(self, command: Command) -> Command:
        if self._browser_has_ids or b'"toolId"' not in bytes(command.params):
            return command
        arguments = command.arguments()
        if "toolId" in arguments:
            arguments.setdefault("toolName", arguments.pop("toolId"))
        return command.with_arguments(arguments)
