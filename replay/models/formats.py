"""The wire formats, by name and by URL."""

from replay.cassette.records import ModelApi
from replay.models.anthropic_messages import AnthropicMessages
from replay.models.chat_completions import ChatCompletions
from replay.models.responses import Responses
from replay.models.wire_format import WireFormat

FORMATS: dict[ModelApi, WireFormat] = {
    wire.api: wire for wire in (ChatCompletions(), Responses(), AnthropicMessages())
}


def format_of(method: str, path: str) -> WireFormat | None:
    """None for a request that is no part of a conversation, such as one for embeddings."""
    if method != "POST" or "/threads/" in path:
        return None
    return next((wire for wire in FORMATS.values() if path.rstrip("/").endswith(wire.path)), None)
