"""Starting logged in, from the storage state file that Playwright saves."""

import json
from pathlib import Path

import msgspec

from cdprecorder.browser.connection import CommandFailed, Connection
from cdprecorder.browser.tabs import in_context, load, new_tab, session_on
from cdprecorder.cdp import Params, fulfilled
from replay.errors import InputError

# With an icon of its own, so that the browser asks the real site for nothing.
_EMPTY_PAGE = fulfilled(200, [("Content-Type", "text/html")], b"<link rel=icon href=data:,>")
_COOKIE_FIELDS = ("name", "value", "url", "domain", "path", "expires", "httpOnly", "secure", "sameSite")


class _Item(msgspec.Struct):
    name: str
    value: str


class _Origin(msgspec.Struct, rename="camel"):
    origin: str
    local_storage: list[_Item] = []


class StorageState(msgspec.Struct):
    cookies: list[Params]
    origins: list[_Origin] = []

    @property
    def items(self) -> list[dict[str, str]]:
        return [{item.name: item.value} for origin in self.origins for item in origin.local_storage]


def read_storage_state(path: Path | None) -> StorageState | None:
    if path is None:
        return None
    try:
        return msgspec.convert(json.loads(path.read_bytes()), StorageState)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a Playwright storage state file: {error}") from None


async def apply_storage_state(connection: Connection, state: StorageState, context: str | None) -> None:
    cookies = [{key: cookie[key] for key in _COOKIE_FIELDS if key in cookie} for cookie in state.cookies]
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
