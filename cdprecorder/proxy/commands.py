"""What the proxy reads of a CDP message: its envelope."""

import json
from typing import Any

import msgspec

SMALL = 64 << 10  # nothing longer is parsed, unless it has to be changed


class Command(msgspec.Struct, rename={"session": "sessionId"}, omit_defaults=True, gc=False):
    id: int
    method: str
    session: str | None = None
    params: msgspec.Raw = msgspec.Raw(b"{}")

    def arguments(self) -> dict[str, Any]:
        arguments = json.loads(bytes(self.params))
        return arguments if isinstance(arguments, dict) else {}

    def small_arguments(self) -> dict[str, Any]:
        return self.arguments() if len(self.params) <= SMALL else {}

    def with_arguments(self, arguments: dict[str, Any]) -> "Command":
        return msgspec.structs.replace(self, params=msgspec.Raw(encode(arguments)))


_decoder = msgspec.json.Decoder(Command)


def read_command(data: bytes) -> Command | None:
    """None for what Chrome will refuse. The parameters are skipped over, not parsed."""
    try:
        return _decoder.decode(data)
    except (ValueError, RecursionError):
        return None


def encode(message: object) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode()
