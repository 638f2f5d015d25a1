"""A conversation with a model, the same for every provider."""

from collections.abc import Sequence
from dataclasses import dataclass
from json import loads
from typing import Literal

from replay.models.bodies import json_bytes
from replay.models.client import ModelClient
from replay.models.dialects import Tool, ToolResult, ToolUse
from replay.models.replies import read_reply
from replay.models.tool_names import ToolNames
from replay.models.wire_format import MALFORMED, Object, Usage

_NO_INPUT = {"type": "object", "properties": {}}


@dataclass(frozen=True)
class Completion:
    text: str
    calls: list[ToolUse]  # under the tools' own names
    usage: Usage
    request: bytes  # the bodies as they crossed the wire, in the format of `ModelClient.wire`
    reply: bytes


class Chat:
    """Only what is set is sent. A `seed` goes to the providers that take one; `settings` go as they are."""

    def __init__(
        self,
        client: ModelClient,
        system: str | None = None,
        *,
        seed: int | None = None,
        max_tokens: int | None = None,
        settings: Object | None = None,
    ) -> None:
        self.client = client
        self.names = ToolNames()
        self.history: list[Object] = []
        provider = client.endpoint.provider
        self._settings: Object = {"model": client.endpoint.name}
        if limit := max_tokens or client.dialect.default_limit:
            self._settings[provider.limit_field] = limit
        if seed is not None and provider.takes_seed:
            self._settings["seed"] = seed
        if system and client.wire.system_field:
            self._settings[client.wire.system_field] = system
        elif system:
            self.history.append({"role": "system", "content": system})
        self._settings |= settings or {}

    def add(self, role: Literal["user", "assistant"], text: str) -> None:
        self.history.append({"role": role, "content": text})

    def add_calls(self, uses: Sequence[ToolUse]) -> None:
        """Calls from earlier context. The model's own are added by `complete`."""
        self.history += self.client.dialect.calls(
            [use._replace(name=self.names.alias(use.name)) for use in uses]
        )

    def add_results(self, results: Sequence[ToolResult]) -> None:
        """All the results of one reply's calls, together."""
        self.history += self.client.dialect.results(results)

    def request(self, tools: Sequence[Tool] = (), json_schema: Object | None = None) -> bytes:
        """The body that `complete` would send now."""
        dialect = self.client.dialect
        body = self._settings | {self.client.wire.history_field: self.history}
        if tools:
            body["tools"] = [
                dialect.tool(
                    self.names.alias(tool.name), tool.description, _NO_INPUT | (tool.input_schema or {})
                )
                for tool in tools
            ]
        return json_bytes(body | (dialect.json_output(json_schema) if json_schema else {}))

    async def complete(self, tools: Sequence[Tool] = (), json_schema: Object | None = None) -> Completion:
        """Get the next reply and add it to the history. `ModelError` leaves the history as it was."""
        wire, request = self.client.wire, self.request(tools, json_schema)
        received = await self.client.post(request)
        reply = read_reply(wire, received)
        if reply.flaw:
            raise self.client.error(f"the reply {reply.flaw}{f': {reply.error}' if reply.error else ''}", 200)
        try:
            body = loads(reply.body)
            # Taken as finished, half a reply would look like a choice to do nothing more.
            if reason := wire.stopped_early(body):
                raise self.client.error(f"the provider stopped the reply early ({reason})", 200)
            echo = self.client.dialect.echo(body)
            ids = [call["id"] for item in echo for turn in wire.turns(item) for call in turn.tool_calls]
            made = [call for turn in reply.turns for call in turn.tool_calls]
            calls = [
                ToolUse(identity, self.names.name(call["name"]), call["input"])
                for identity, call in zip(ids, made, strict=True)
            ]
        except MALFORMED:
            raise self.client.error("the reply could not be read", 200) from None
        self.history += echo
        text = "\n".join(turn.text for turn in reply.turns if turn.text)
        return Completion(text, calls, reply.usage, request, received)
