"""CDP's messages are plain JSON, since typed bindings lag behind the WebMCP domain."""

import base64
from typing import Any

Params = dict[str, Any]
# The Fetch command that settles a paused request, with its parameters apart from the request's id.
FetchReply = tuple[str, Params]


def fulfilled(status: int, headers: list[tuple[str, str]], body: bytes, **more: str) -> FetchReply:
    listed = [{"name": name, "value": value} for name, value in headers]
    content = base64.b64encode(body).decode()
    return "Fetch.fulfillRequest", {
        "responseCode": status,
        "responseHeaders": listed,
        "body": content,
        **more,
    }


def failed(reason: str) -> FetchReply:
    return "Fetch.failRequest", {"errorReason": reason}
