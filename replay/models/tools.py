"""Tools as a model sees them."""

import hashlib
import re
from typing import NamedTuple

from replay.cassette.records import Json

_ACCEPTED = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")


class Tool(NamedTuple):
    name: str
    description: str = ""
    input_schema: Json = None


class ToolUse(NamedTuple):
    id: str
    name: str
    input: Json  # text, if the model's arguments were not JSON


class ToolResult(NamedTuple):
    id: str
    text: str
    failed: bool = False


class ToolNames:
    """WebMCP allows names, such as `cart.add`, that providers refuse. Each gets an alias, and keeps it."""

    def __init__(self) -> None:
        self._aliases: dict[str, str] = {}
        self._names: dict[str, str] = {}

    def alias(self, name: str) -> str:
        if name not in self._aliases:
            alias = re.sub(r"[^A-Za-z0-9_-]|^(?![A-Za-z_])", "_", name)
            while alias in self._names or not _ACCEPTED.fullmatch(alias):
                alias = f"{alias[:55]}_{hashlib.sha256(ascii((name, alias)).encode()).hexdigest()[:8]}"
            self._aliases[name], self._names[alias] = alias, name
        return self._aliases[name]

    def name(self, alias: str) -> str:
        """A name that the model made up stays as it is."""
        return self._names.get(alias, alias)
