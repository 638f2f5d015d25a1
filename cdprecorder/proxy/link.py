"""One client socket, relayed to one socket of the browser's.

Messages pass as they are. The exceptions are in `_prepare` and `_filter_event`.
"""

import asyncio
import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

import msgspec
from aiohttp import WSCloseCode, WSMsgType, web

from cdprecorder.browser.connection import Socket
from cdprecorder.capture.capture import HOOK_MARK
from cdprecorder.plumbing.cdp import Params
from cdprecorder.proxy import fence, shim
from cdprecorder.proxy.acting import Meaning
from cdprecorder.proxy.commands import Command, encode, read_command
from cdprecorder.proxy.wiretap import Wiretap
from cdprecorder.recording.recording import PENDING_SECONDS, Recording

ClientSocket = web.WebSocketResponse[Literal[False]]

# Chrome writes the id or the method first and the session last, so the middle is never read.
_HEAD = re.compile(rb'\{\s*"(?:id"\s*:\s*(-?\d+)\s*,\s*"(error)?|method"\s*:\s*"([\w.]+)")')
_TAIL = re.compile(rb'"sessionId"\s*:\s*"([^"]+)"\s*\}\s*$')
_CONSOLE_EVENTS = frozenset({"Runtime.consoleAPICalled", "Console.messageAdded", "Log.entryAdded"})
_HOOK_MESSAGE = f'"{HOOK_MARK}['.encode()
_CLOSING = frozenset({"Target.closeTarget", "Page.close", "Target.disposeBrowserContext", "Browser.close"})
_PREPARED = _CLOSING | fence.SCOPED_COMMANDS | {
    "WebMCP.invokeTool", "Runtime.runIfWaitingForDebugger", "Target.setAutoAttach",
    "Target.sendMessageToTarget", "Target.createBrowserContext", "Page.setDownloadBehavior",
}  # fmt: skip
_READ_REPLIES = fence.LISTINGS | {"Target.createTarget", "Target.createBrowserContext"}
_OUR_ID = -(2**31)
_DATA = (WSMsgType.TEXT, WSMsgType.BINARY)


def _session_of(message: bytes) -> str | None:
    tail = _TAIL.search(message[-100:])
    return tail[1].decode() if tail else None


class Link:
    def __init__(self, client: ClientSocket, browser: Socket, recording: Recording, page: str | None) -> None:
        self._client, self._browser, self._recording = client, browser, recording
        self._wiretap = Wiretap(recording, page)
        self._shim = shim.ToolIdShim()
        self._fence = fence.Fence(recording.scope) if recording.scope.home else None
        self._pending: dict[int, list[Command]] = {}  # ids may repeat across sessions
        self._asked_for_a_tab = 0.0
        self._contexts: set[str] = set()  # those that go with this socket
        self._loop = asyncio.get_running_loop()

    async def run(self) -> None:
        pumps = [asyncio.create_task(self._to_browser()), asyncio.create_task(self._to_client())]
        self._recording.links.add(self.close)
        try:
            done, _ = await asyncio.wait(pumps, return_when=asyncio.FIRST_COMPLETED)
            self._recording.links.discard(self.close)
            self._wiretap.client_left()
            if pumps[0] in done:
                # Chrome disposes of the client's own contexts as soon as its socket closes.
                await self._recording.save_before_closing(None, self._contexts, seconds=PENDING_SECONDS)
            await self.close("the browser closed the connection")
            done.pop().result()
        finally:
            self._recording.links.discard(self.close)
            for pump in pumps:
                pump.cancel()
            for command in (command for commands in self._pending.values() for command in commands):
                self._abandon(command)

    async def close(self, reason: str) -> None:
        await self._client.close(code=WSCloseCode.GOING_AWAY, message=reason.encode()[:120], drain=False)

    async def _to_browser(self) -> None:
        scope = self._recording.scope
        with suppress(ConnectionError):
            while (frame := await self._client.receive()).type in _DATA:
                data = frame.data
                if command := read_command(data):
                    meaning, tab = self._wiretap.read(command), self._wiretap.tab_of(command)
                    if tab and tab not in scope.tabs and meaning.uses_tab:
                        await self._recording.claim(tab)
                    if meaning.move or meaning.is_call or command.method == "Target.createTarget":
                        await self._recording.before_step(tab if tab in scope.tabs else "", meaning.move)
                    if command.method in _PREPARED:
                        if (prepared := await self._prepare(command, meaning)) is None:
                            return
                        if prepared is not command:
                            command, data = prepared, msgspec.json.encode(prepared)
                    self._pending.setdefault(command.id, []).append(command)
                    self._observe(self._wiretap.sent, command, meaning)
                # This waits while the browser's socket is full, which stops us reading from the client.
                await self._browser.send_frame(data, frame.type)

    async def _prepare(self, command: Command, meaning: Meaning) -> Command | None:
        """Hold or change a command. None ends the link."""
        recording, method = self._recording, command.method
        if method == "WebMCP.invokeTool":
            return self._shim.invocation(command)
        if recording.scope.preparing:
            await recording.scope.preparing(method, command.small_arguments())
        if guard := recording.scope.guard:
            if method == "Target.createBrowserContext":
                return command.with_arguments(command.arguments() | guard.gateway.context_settings)
            if method.endswith(".setDownloadBehavior"):
                command = command.with_arguments(command.arguments() | {"behavior": "deny"})
        arguments = command.small_arguments()
        session = self._wiretap.sessions.get(str(arguments.get("sessionId", "")) or command.session)
        if method == "Runtime.runIfWaitingForDebugger" and session:
            # A worker could start without us. Other targets wait, or their document is held.
            if session.type.endswith("worker"):
                await recording.observer.armed()
            self._loop.call_soon(recording.observer.resume, session.target)
        elif method == "Target.setAutoAttach" and arguments.get("waitForDebuggerOnStart") and not session:
            recording.scope.client_pauses_targets = True
        elif method == "Target.setAutoAttach" and session and session.type == "page":
            await recording.let_frames_arrive(session.tab)
        elif method == "Target.sendMessageToTarget" and session and session.tab:
            if meaning.uses_tab:
                await recording.claim(session.tab)
        elif method == "Target.createTarget":
            recording.scope.creating += 1
            self._asked_for_a_tab = recording.capture.writer.now() if recording.capture else 0
        elif method in _CLOSING:
            tab = str(arguments.get("targetId", "")) or self._wiretap.tab_of(command)
            contexts = [str(arguments["browserContextId"])] if "browserContextId" in arguments else []
            tab = tab if tab in recording.scope.tabs else ""
            # A page can refuse `Page.close`.
            await recording.save_before_closing(tab or None, contexts, for_good=method != "Page.close")
        if method == "Browser.close":
            # The browser is ours to close, or the user's to keep. The client sees only that it has gone.
            in_session = {"sessionId": command.session} if command.session else {}
            await self._client.send_frame(
                encode({"id": command.id, "result": {}, **in_session}), WSMsgType.TEXT
            )
            recording.scope.asked_to_close.set()
            return None
        return (
            self._fence.scoped(command)
            if self._fence and method in fence.SCOPED_COMMANDS and not session
            else command
        )

    async def _to_client(self) -> None:
        with suppress(ConnectionError):
            while (frame := await self._browser.receive()).type in _DATA:
                data: bytes | None = frame.data
                head, command = _HEAD.match(frame.data), None
                if head and head[3]:
                    data = await self._filter_event(head[3].decode(), frame.data)
                elif head and (command := self._command_of(int(head[1]), frame.data)):
                    data = self._read_reply(command, frame.data) if command.method in _READ_REPLIES else data
                elif head and int(head[1]) == _OUR_ID:
                    continue
                try:
                    if data is not None:
                        await self._client.send_frame(data, frame.type)
                finally:
                    if head and command:
                        self._observe(self._wiretap.answered, command, frame.data, bool(head[2]))

    def _command_of(self, number: int, reply: bytes) -> Command | None:
        waiting = self._pending.pop(number, [])
        if len(waiting) < 2:
            return waiting[0] if waiting else None
        session = _session_of(reply)
        command = next((each for each in waiting if each.session == session), waiting[0])
        waiting.remove(command)
        self._pending[number] = waiting
        return command

    def _read_reply(self, command: Command, data: bytes) -> bytes:
        reply = json.loads(data)
        result: Params = reply.get("result", {})
        if command.method == "Target.createTarget":
            self._recording.created_tab(
                result.get("targetId"),
                str(command.small_arguments().get("url") or "about:"),
                self._asked_for_a_tab,
            )
        elif "browserContextId" in result:
            self._recording.created_context(result["browserContextId"])
            if command.small_arguments().get("disposeOnDetach"):
                self._contexts.add(result["browserContextId"])
        elif self._fence and result:
            return encode({**reply, "result": self._fence.listing(result)})
        return data

    async def _filter_event(self, method: str, data: bytes) -> bytes | None:
        if method in _CONSOLE_EVENTS:
            return None if data.find(_HOOK_MESSAGE, 0, 200) >= 0 else data
        if method == "Runtime.executionContextCreated":
            self._wiretap.acting.context_created(_session_of(data), data)
        if method == "Fetch.requestPaused":
            self._observe(self._wiretap.routing.paused, data)
        if method == "Page.javascriptDialogOpening":
            self._observe(self._wiretap.dialog_opened, json.loads(data))
        if method in shim.EVENTS:
            return self._shim.event(data)
        if method.startswith("Target.") and method != "Target.receivedMessageFromTarget":
            event = json.loads(data)
            params, session = event["params"], event.get("sessionId")
            if self._fence and not self._fence.admits_event(params):
                if method == "Target.attachedToTarget":
                    detach = {
                        "method": "Target.detachFromTarget",
                        "params": {"sessionId": params["sessionId"]},
                    }
                    in_session = {"sessionId": session} if session else {}
                    await self._browser.send_frame(
                        encode({"id": _OUR_ID, **detach, **in_session}), WSMsgType.TEXT
                    )
                return None
            self._wiretap.target_event(method, params, session)
        elif (
            method == "WebMCP.toolResponded"
            and b"cross-origin" in data[:400]
            and (capture := self._recording.capture)
        ):
            self._observe(lambda: capture.calls.responded_to_client(json.loads(data)["params"]))
        return data

    def _observe(self, work: Callable[..., None], *arguments: object) -> None:
        if capture := self._recording.capture:
            capture.guarded("a command of the agent's", work, *arguments)

    def _abandon(self, command: Command) -> None:
        if command.method == "Target.createTarget":
            self._recording.created_tab(None, "")
        self._observe(self._wiretap.answered, command, b"", False)
