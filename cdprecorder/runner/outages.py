"""Telling a provider's trouble from the agent's own."""

import time
from collections.abc import Mapping

from cdprecorder.capture.conversation import Conversation, ModelCall
from replay.models.client import ModelClient

_BAD_REQUESTS = (400, 413, 422)  # these answer what the agent sent


class WatchedClient(ModelClient):
    """Once a time limit has cut a request short, it can say whether the provider used that time up."""

    _waited, _attempts, _waiting_to_retry = 0.0, 0, False

    async def post(self, body: bytes) -> bytes:
        started, self._attempts = time.monotonic(), 0
        try:
            return await super().post(body)
        except BaseException:
            self._waited = time.monotonic() - started
            raise

    async def _attempt(self, body: bytes) -> tuple[int, Mapping[str, str], bytes]:
        self._attempts += 1
        self._waiting_to_retry = False
        answer = await super()._attempt(body)
        self._waiting_to_retry = answer[0] != 200
        return answer

    def stalled(self, seconds: float) -> bool:
        """Whether the request was being retried, or had taken more than half of a limit of `seconds`."""
        retried = self._waiting_to_retry or self._attempts > 1
        return self._waited > 0 and (retried or self._waited > seconds / 2)


class WatchedConversation(Conversation):
    """Of the user's own program, as the tap sees it."""

    outage: str | None = None  # why the latest request failed, if the provider is to blame
    failures = 0  # requests that failed so

    _latest: ModelCall | None = None

    def call_sent(self, call: ModelCall) -> None:
        self._latest = call
        super().call_sent(call)

    def stalled(self, seconds: float) -> bool:
        """Whether the latest request went unanswered for more than half of a limit of `seconds`."""
        call = self._latest
        return call is not None and call.status is None and self._writer.now() - call.at > seconds / 2

    def call_ended(self, call: ModelCall, error: str | None = None, *, refused: bool = False) -> None:
        status = call.status or 0
        if refused or (status >= 400 and status not in _BAD_REQUESTS):
            self.outage = error or f"HTTP {status}"
            self.failures += 1
        elif status:
            self.outage = None
        super().call_ended(call, error, refused=refused)
