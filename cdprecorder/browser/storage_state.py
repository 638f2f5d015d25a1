"""Starting logged in, from the storage state file that Playwright saves."""

import json
import math
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import UNSET, UnsetType

from cdprecorder.browser.connection import CommandFailed, Connection
from cdprecorder.browser.tabs import in_context, load, new_tab, session_on
from cdprecorder.plumbing.cdp import Params, fulfilled
from replay.errors import InputError
from replay.files.reading import read_text

# With an icon of its own, so that the browser asks the real site for nothing.
_EMPTY_PAGE = fulfilled(200, [("Content-Type", "text/html")], b"<link rel=icon href=data:,>")
_MOST_MEGABYTES = 100


class _Cookie(msgspec.Struct, rename="camel"):
    name: str
    value: str
    url: str | UnsetType = UNSET
    domain: str | UnsetType = UNSET
    path: str | UnsetType = UNSET
    expires: float | UnsetType = UNSET
    http_only: bool = False
    secure: bool | UnsetType = UNSET
    same_site: Literal["Strict", "Lax", "None"] | UnsetType = UNSET

    def __post_init__(self) -> None:
        if not (self.domain or self.url):
            raise ValueError(f"the cookie {self.name!r} needs a `domain` or a `url`")
        if self.expires and not math.isfinite(self.expires):  # Chrome would never answer
            raise ValueError(f"`expires` of the cookie {self.name!r} must be a finite number")


class _Item(msgspec.Struct):
    name: str
    value: str


class _Origin(msgspec.Struct, rename="camel"):
    origin: str
    local_storage: list[_Item] = []


class StorageState(msgspec.Struct):
    cookies: list[_Cookie]
    origins: list[_Origin] = []

    @property
    def items(self) -> list[dict[str, str]]:
        return [{item.name: item.value} for origin in self.origins for item in origin.local_storage]


def read_storage_state(path: Path | None) -> StorageState | None:
    if path is None:
        return None
    text = read_text(path, "a storage state", _MOST_MEGABYTES)
    try:
        return msgspec.convert(json.loads(text), StorageState)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a Playwright storage state file: {error}") from None


async def apply_storage_state(connection: Connection, state: StorageState, context: str | None) -> None:
    cookies = msgspec.to_builtins(state.cookies)
    try:
        await connection.send("Storage.setCookies", {"cookies": cookies, **in_context(context)})
    except CommandFailed as failure:
        raise InputError(f"the browser refuses the cookies of the storage state: {failure.reason}") from None
    if state.items:
        await _fill_local_storage(connection, state, context)


async def _fill_local_storage(connection: Connection, state: StorageState, context: str | None) -> None:
    """Storage can only be written from a page of its origin, so each origin gets an empty one of ours."""
    tab = await new_tab(connection, context)
    async with session_on(connection, tab) as session:

        def serve_empty_page(method: str, params: Params, seen_session: str | None) -> None:
            if (method, seen_session) == ("Fetch.requestPaused", session):
                command, reply = _EMPTY_PAGE
                connection.post(command, {"requestId": params["requestId"], **reply}, session)

        connection.listeners.append(serve_empty_page)
        try:
            await connection.send("Fetch.enable", session=session)
            for origin in state.origins:
                await load(connection, session, origin.origin)
                items = json.dumps([[item.name, item.value] for item in origin.local_storage])
                script = f"for (const [name, value] of {items}) localStorage.setItem(name, value)"
                await connection.send("Runtime.evaluate", {"expression": script}, session)
        finally:
            connection.listeners.remove(serve_empty_page)
            await connection.send("Target.closeTarget", {"targetId": tab})
