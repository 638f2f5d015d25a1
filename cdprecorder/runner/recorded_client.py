"""The built-in agent's model, with each exchange written to the cassette as the tap would write it."""

import json
from collections.abc import Awaitable, Callable

from cdprecorder.capture.conversation import Conversation
from cdprecorder.runner.outages import WatchedClient
from replay.cassette.records import Json
from replay.models.bodies import json_bytes
from replay.models.client import ModelError
from replay.models.endpoint import ModelEndpoint
from replay.models.providers import PROVIDERS

ModelFunction = Callable[[Json], Awaitable[Json]]


class RecordedClient(WatchedClient):
    """With a `function`, that answers in place of a provider, in the format of Chat Completions."""

    def __init__(
        self, model: ModelEndpoint | ModelFunction, conversation: Conversation, name: str = ""
    ) -> None:
        self._function = None if isinstance(model, ModelEndpoint) else model
        self._conversation = conversation
        super().__init__(
            model
            if isinstance(model, ModelEndpoint)
            else ModelEndpoint(PROVIDERS["openai"], name, "http://localhost")
        )

    async def post(self, body: bytes) -> bytes:
        call = self._conversation.call_started(self.wire)
        call.request.add(body)
        self._conversation.call_sent(call)
        earlier = self._conversation.earlier
        try:
            if earlier and (reused := earlier.answer(self.wire, body)):
                reply, call.reused_from = reused.body, reused.sample
            elif self._function:
                reply = _completion(await self._function(json.loads(body)))
            else:
                reply = await super().post(body)
        except BaseException as error:
            call.status = error.status if isinstance(error, ModelError) else None
            # No reply came, so none is missing from the cassette.
            self._conversation.call_ended(call, str(error) or "the trial stopped first", refused=True)
            raise
        call.status = 200
        call.reply.add(reply)
        self._conversation.call_ended(call)
        return reply


def _completion(returned: Json) -> bytes:
    """A function may return a whole completion, only its message, or only its text."""
    message = {"content": returned} if isinstance(returned, str) else returned
    if isinstance(message, dict) and "choices" not in message:
        message = {"choices": [{"message": {"role": "assistant", **message}}]}
    return json_bytes(message)
