"""One module for each wire format, which it calls `WIRE`. It is found by the `api` of a provider."""

from importlib import import_module

from replay.models.providers import PROVIDERS
from replay.models.wire_format import WireFormat


def wire_format(api: str) -> WireFormat:
    wire: WireFormat = import_module(f"{__name__}.{api}").WIRE
    return wire


def wire_formats() -> dict[str, WireFormat]:
    return {provider.api: wire_format(provider.api) for provider in PROVIDERS.values()}


def wire_format_at(method: str, path: str) -> WireFormat | None:
    """None for a request that is no part of a conversation, such as one for embeddings."""
    if method != "POST" or "/threads/" in path:
        return None
    return next((wire for wire in wire_formats().values() if path.rstrip("/").endswith(wire.path)), None)
