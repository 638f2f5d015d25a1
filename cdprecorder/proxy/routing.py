"""Requests that the client intercepts. What it answers or rewrites is not what the site got."""

import json

import msgspec

from cdprecorder.capture.capture import Capture
from cdprecorder.proxy.commands import Command


class _Ruling(msgspec.Struct, rename="camel"):
    request_id: str = ""
    url: str | None = None
    method: str | None = None
    post_data: str | None = None
    response_code: int | None = None


class _Paused(msgspec.Struct):
    key: str | None  # Chrome's id for it in the Network domain
    method: str
    url: str
    answered: bool  # by the site


class Routing:
    def __init__(self) -> None:
        self._paused: dict[str, _Paused] = {}

    def paused(self, event: bytes) -> None:
        params = json.loads(event)["params"]
        request, answered = params["request"], "responseStatusCode" in params
        self._paused[params["requestId"]] = _Paused(
            params.get("networkId"), request["method"], request["url"], answered
        )

    def ruled(self, command: Command, capture: Capture, tab: str) -> None:
        ruling = msgspec.json.decode(command.params, type=_Ruling)
        if not (paused := self._paused.pop(ruling.request_id, None)):
            return
        withholds = command.method in ("Fetch.fulfillRequest", "Fetch.failRequest")
        rewrites = (
            ruling.url not in (None, paused.url)
            or ruling.method not in (None, paused.method)
            or ruling.post_data is not None
            or ruling.response_code is not None
        )
        if not (withholds or rewrites):
            return
        if key := None if paused.answered else paused.key:  # it never left as the page made it
            capture.network.withheld(key)
        if not (key and withholds):
            capture.writer.missed(
                ["network"], "the agent changed a request or a response on its way", tab or None
            )
