"""Our own connection to a browser. It records each target for the client that owns it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Self

import aiohttp

from cdprecorder.browser.connection import CommandFailed, Connection
from cdprecorder.browser.launcher import Browser, open_browser
from cdprecorder.browser.options import BrowserOptions
from cdprecorder.browser.tabs import in_context
from cdprecorder.capture.capture import Capture
from cdprecorder.capture.target import Target, Then
from cdprecorder.guard.guard import REFUSED, writes
from cdprecorder.plumbing.cdp import Params
from cdprecorder.recording.client_scope import ClientScope
from cdprecorder.recording.interceptor import Interceptor, Release
from replay.errors import RecordingError
from replay.text.urls import with_bare_urls

# The longest that a client or a new target is kept waiting for us.
HOLD_SECONDS = 3.0
_CLIENT_RESUME_SECONDS = 1.0


def _auto_attach(*types: str) -> Params:
    wanted = [{"type": each} for each in types]
    return {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": True, "filter": wanted}


# Shared and service workers are also offered through each page; taking them here gives each just once.
_ATTACH_TO_BROWSER = _auto_attach("page", "shared_worker", "service_worker")
_ATTACH_TO_CHILDREN = _auto_attach("iframe", "worker")


@dataclass(eq=False)
class _Attached:
    info: Params
    session: str
    paused: bool
    parent: "_Attached | None" = None
    scope: ClientScope | None = None
    recorded: tuple[Capture, Target] | None = None


class Observer:
    def __init__(self, browser: Browser, connection: Connection, options: BrowserOptions) -> None:
        self.browser, self.connection, self.options = browser, connection, options
        self.product = ""
        self.guarded = False  # a guard has been here, so a write that no scope owns may be its page's
        self.interceptor = Interceptor(connection, self._intercepted)
        self._held: list[tuple[Params, Release]] = []
        self._scopes: list[ClientScope] = []
        self._sessions: dict[str, _Attached] = {}
        self._roots: dict[str, _Attached] = {}  # by target id
        self._attaching: set[str] = set()
        connection.listeners.append(self._on_event)

    @classmethod
    @asynccontextmanager
    async def open(cls, options: BrowserOptions) -> AsyncIterator[Self]:
        async with AsyncExitStack() as stack:
            browser = await stack.enter_async_context(open_browser(options))
            try:
                connection = await stack.enter_async_context(Connection.open(browser.socket_url))
                async with asyncio.timeout(30):
                    observer = cls(browser, connection, options)
                    observer.product = (await connection.send("Browser.getVersion")).get("product", "")
                    await connection.send("Target.setAutoAttach", _ATTACH_TO_BROWSER)
            except (aiohttp.ClientError, TimeoutError) as error:
                raise RecordingError(
                    f"cannot connect to the browser at {browser.socket_url.origin()}: {with_bare_urls(str(error))}"
                ) from None
            observer.keep_downloads_in_profile(None)
            yield observer

    def keep_downloads_in_profile(self, context: str | None) -> None:
        if folder := self.browser.downloads:
            behaviour = {"behavior": "allow", "downloadPath": str(folder), **in_context(context)}
            self.connection.post("Browser.setDownloadBehavior", behaviour)

    def deny_downloads(self, context: str) -> None:
        self.connection.post("Browser.setDownloadBehavior", {"behavior": "deny", "browserContextId": context})

    def tabs_of(self, scope: ClientScope) -> list[str]:
        return [
            key for key, root in self._roots.items() if root.info["type"] == "page" and scope.owns(root.info)
        ]

    def contexts(self) -> set[str]:
        return {root.info.get("browserContextId", "") for root in self._roots.values()}

    def forget_targets(self) -> None:
        """The browser is going, and will not say that they have closed."""
        self.connection.listeners.remove(self._on_event)
        for root in list(self._roots.values()):
            self._detached(root)

    def session_of(self, tab: str) -> str:
        """Use no second one: as it detached, Chrome would stop keeping the tab's bodies for this one too."""
        return self._roots[tab].session if tab in self._roots else "closed"

    async def begin(self, scope: ClientScope) -> None:
        """Record what `scope` owns into its capture, from now on."""
        self._scopes.append(scope)
        self._adopt(scope)
        await self.armed()

    async def end(self, scope: ClientScope) -> None:
        """Stop recording. Fresh sessions take the place of the used ones, ready for another trial."""
        self._scopes.remove(scope)
        owned = [attached for attached in self._sessions.values() if attached.scope is scope]
        for attached in owned:
            attached.scope = attached.recorded = None
        for root in owned:
            if not root.parent:
                self._attaching.add(root.info["targetId"])
                self.connection.post("Target.detachFromTarget", {"sessionId": root.session})
                self.connection.post(
                    "Target.attachToTarget", {"targetId": root.info["targetId"], "flatten": True}
                )
        await self._round_trip()

    def claim(self, scope: ClientScope, tab: str | None) -> None:
        """The client has acted on this tab, or created it. Tabs held in case they were its own go on."""
        if tab:
            scope.tabs.add(tab)
        self._adopt(scope)
        held, self._held = self._held, []
        for paused, release in held:
            self._intercepted(paused, release)
        if not self._a_tab_may_be_claimed():
            for root in self._roots.values():
                if not root.scope:
                    self._resume(root)

    def resume(self, target: str) -> None:
        if root := self._roots.get(target):
            self._resume(root)

    async def armed(self) -> None:
        """Wait until Chrome has our commands for every target that it has announced so far."""
        await self._round_trip()  # brings the announcements, each of which we answer at once
        await self._round_trip()

    async def _round_trip(self) -> None:
        with suppress(CommandFailed, TimeoutError):
            await asyncio.wait_for(self.connection.send("Browser.getVersion"), HOLD_SECONDS)

    def _on_event(self, method: str, params: Params, session: str | None) -> None:
        attached = self._sessions.get(session or "")
        if method == "Target.attachedToTarget":
            self._attached(params, attached)
        elif method == "Target.detachedFromTarget":
            self._detached(self._sessions.get(params["sessionId"]))
        elif attached and attached.recorded and attached.scope:
            capture, target = attached.recorded
            capture.handle(target, method, params)
            if method == "Page.frameStartedNavigating" and "ameDocument" not in params["navigationType"]:
                self._may_leave(capture, params["frameId"])
            elif method == "Page.frameStoppedLoading":  # a download, say, which leaves nothing
                self.interceptor.navigated(params["frameId"])
            elif method == "Page.frameNavigated":
                self.interceptor.navigated(params["frame"]["id"])
                self._adopt(attached.scope)  # the workers of the new origin

    def _may_leave(self, capture: Capture, frame: str) -> None:
        if capture.frames.has_page(frame):
            self.interceptor.navigating(frame)

    def _attached(self, params: Params, parent: _Attached | None) -> None:
        info = params["targetInfo"]
        if not parent and info["targetId"] in self._roots:
            return  # someone else's use of this connection
        attached = _Attached(info, params["sessionId"], params.get("waitingForDebugger", False), parent)
        self._sessions[attached.session] = attached
        if not parent:
            self._roots[info["targetId"]] = attached
        scope = parent.scope if parent else next((each for each in self._scopes if each.owns(info)), None)
        is_new = not parent and info["targetId"] not in self._attaching
        self._attaching.discard(info["targetId"])
        if scope and scope.capture:
            self._arm(attached, scope, scope.capture, missed_start=is_new and not attached.paused)
        elif parent or not self._a_tab_may_be_claimed():
            self._resume(attached)

    def _adopt(self, scope: ClientScope) -> None:
        for root in list(self._roots.values()):
            if not root.scope and scope.capture and scope.owns(root.info):
                self._arm(root, scope, scope.capture)

    def _arm(
        self, attached: _Attached, scope: ClientScope, capture: Capture, *, missed_start: bool = False
    ) -> None:
        info, parent = attached.info, attached.parent
        if info["url"].startswith(("devtools:", "chrome-extension:")):
            self._resume(attached)
            return
        tab = (
            parent.recorded[1].tab
            if parent and parent.recorded
            else info["targetId"] * (info["type"] == "page")
        )
        target = Target(
            info["targetId"], info["type"], tab, info["url"], partial(self._post, attached.session)
        )
        attached.scope, attached.recorded = scope, (capture, target)
        if info["type"] == "page":
            scope.tabs.add(tab)
        target.was_running, target.context = not attached.paused, info.get("browserContextId", "")
        capture.arm(target, opener=info.get("openerId"))
        target.post("Target.setAutoAttach", _ATTACH_TO_CHILDREN, None)
        if missed_start and info["url"] not in ("", "about:blank"):
            capture.missed(target, f"a {info['type']} started before it could be watched")
        # For these two the first resume wins, and ours must not take away the client's own chance to prepare.
        if scope.client_pauses_targets and (info.get("canAccessOpener") or info["type"] == "shared_worker"):
            asyncio.get_running_loop().call_later(_CLIENT_RESUME_SECONDS, self._resume, attached)
        else:
            self._resume(attached)

    def _resume(self, attached: _Attached) -> None:
        if attached.paused:
            attached.paused = False
            self.connection.post("Runtime.runIfWaitingForDebugger", session=attached.session)

    def _detached(self, attached: _Attached | None) -> None:
        if not attached:
            return
        for child in [each for each in self._sessions.values() if each.parent is attached]:
            self._detached(child)
        del self._sessions[attached.session]
        self.connection.forget(attached.session)
        if not attached.parent:
            del self._roots[attached.info["targetId"]]
        if attached.recorded:
            capture, target = attached.recorded
            capture.guarded("a closing target", partial(capture.closed, target))

    def _post(self, session: str, method: str, params: Params, then: Then | None) -> None:
        attached = self._sessions.get(session)
        if not (attached and attached.recorded):
            if then:
                then(None)
            return
        capture = attached.recorded[0]

        def answered(reply: Params | CommandFailed) -> None:
            if then:
                capture.guarded(method, partial(then, None if isinstance(reply, CommandFailed) else reply))

        self.connection.post(method, params, session, answered if then else None)

    def _intercepted(self, paused: Params, release: Release) -> None:
        root = self._roots.get(paused["frameId"])
        if root and not root.scope and self._a_tab_may_be_claimed():
            self._held.append((paused, release))
            return
        for capture in filter(None, (scope.capture for scope in self._scopes)):
            capture.guarded("a request", partial(capture.saw_leaving, paused))
        owners = (
            scope
            for scope in self._scopes
            if scope.everything or (scope.capture and paused["frameId"] in scope.capture.frames.owners)
        )
        # On this connection the release follows the commands that arm the tab.
        if owner := next(owners, None):
            if owner.capture and paused["resourceType"] == "Document":
                self._may_leave(owner.capture, paused["frameId"])
            reply = owner.rule_on(paused) if owner.rule_on else None
            if isinstance(reply, asyncio.Task):
                reply.add_done_callback(lambda task: None if task.cancelled() else release(task.result()))
            else:
                release(reply)
        else:
            release(REFUSED if self.guarded and writes(paused) else None)

    def _a_tab_may_be_claimed(self) -> bool:
        """Chrome announces a new tab before it tells the client that asked for it."""
        return any(scope.creating and not scope.home for scope in self._scopes)
