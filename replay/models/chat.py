"""A conversation with a model, the same for every provider."""

from collections.abc import Sequence
from dataclasses import dataclass
from json import loads
from typing import Literal

from replay.models.bodies import json_bytes
from replay.models.client import ModelClient
from replay.models.replies import read_reply
from replay.models.schemas import offered_schema
from replay.models.tools import Tool, ToolNames, ToolResult, ToolUse
from replay.models.wire_format import MALFORMED, Object


@dataclass(frozen=True)
class Completion:
    text: str
    calls: list[ToolUse]  # under the tools' own names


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
        self._names = ToolNames()
        self.history: list[Object] = []
        self._offered: list[Object] = []  # with the last reply
        provider = client.endpoint.provider
        self._settings: Object = {"model": client.endpoint.name}
        if limit := max_tokens or client.wire.default_limit(client.endpoint.name):
            self._settings[provider.limit_field] = limit
        if seed is not None and provider.takes_seed:
            self._settings["seed"] = seed
        if system and client.wire.system_field:
            self._settings[client.wire.system_field] = system
        elif system:
            self.history.append(client.wire.message("system", system))
        self._settings |= settings or {}

    def add(self, role: Literal["user", "assistant"], text: str) -> None:
        self.history.append(self.client.wire.message(role, text))

    def add_calls(self, uses: Sequence[ToolUse]) -> None:
        """Calls from earlier context. The model's own are added by `complete`."""
        made = self.client.wire.calls([use._replace(name=self._names.alias(use.name)) for use in uses])
        for call in (call for message in made for call in message.get("tool_calls", ())):
            call |= self.client.endpoint.provider.unsigned_call
        self.history += made

    def add_results(self, results: Sequence[ToolResult]) -> None:
        """All the results of one reply's calls, together."""
        self.history += self.client.wire.results(results)

    def _request(self, history: list[Object], tools: list[Object], json_schema: Object | None) -> bytes:
        wire = self.client.wire
        body = self._settings | {wire.history_field: history} | ({"tools": tools} if tools else {})
        held = wire.json_output(json_schema, self.client.endpoint.name) if json_schema else {}
        return json_bytes(body | held)

    async def complete(self, tools: Sequence[Tool] = (), json_schema: Object | None = None) -> Completion:
        """Get the next reply and add it to the history. `ModelError` leaves the history as it was."""
        wire = self.client.wire
        offered = [
            wire.tool(Tool(self._names.alias(name), description, offered_schema(schema)))
            for name, description, schema in tools
        ]
        # As text, since the order of a schema's keys is part of the prompt.
        same = json_bytes(offered) == json_bytes(self._offered)
        history = self.history if same else wire.for_other_tools(self.history)
        reply = read_reply(wire, await self.client.post(self._request(history, offered, json_schema)))
        if reply.flaw:
            raise self.client.error(f"the reply {reply.flaw}{f': {reply.error}' if reply.error else ''}", 200)
        if reply.stopped_early:  # taken as finished, half a reply would look like a choice to do nothing more
            raise self.client.error(reply.stopped_early, 200)
        try:
            echo = wire.echo(loads(reply.body))
            ids = [call["id"] for item in echo for turn in wire.turns(item) for call in turn.tool_calls]
            made = [call for turn in reply.turns for call in turn.tool_calls]
            calls = [
                ToolUse(identity, self._names.name(call["name"]), call["input"])
                for identity, call in zip(ids, made, strict=True)
            ]
        except MALFORMED:
            raise self.client.error("the reply could not be read", 200) from None
        self.history, self._offered = history + echo, offered
        said = [turn for turn in reply.turns if turn.text]
        final = [turn for turn in said if not turn.commentary]
        return Completion("\n".join(turn.text for turn in final or said), calls)
