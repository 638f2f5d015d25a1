"""One module for each wire format, which it calls `WIRE`. It is found by the `api` of a provider."""

from importlib import import_module

from replay.models.providers import PROVIDERS, tapped_providers
from replay.models.wire_format import Reader, RequestHead


def wire_format(api: str) -> Reader:
    wire: Reader = import_module(f"{__name__}.{api}").WIRE
    return wire


def wire_formats() -> dict[str, Reader]:
    return {each.api: wire_format(each.api) for each in (*PROVIDERS.values(), *tapped_providers().values())}


def reader_of(head: RequestHead) -> Reader | None:
    """None for a request that is no part of a conversation that we can read."""
    if head.method != "POST":
        return None
    return next(filter(None, (wire.recognise(head) for wire in wire_formats().values())), None)
