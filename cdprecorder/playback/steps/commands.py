"""The steps that need no element: navigating, scripts, settings, and closing or showing a tab."""

import json
import re
from contextlib import suppress

from cdprecorder.browser.connection import CommandFailed
from cdprecorder.browser.tabs import LOAD_SECONDS
from cdprecorder.capture.actions.moves import move
from cdprecorder.capture.target import Target
from cdprecorder.playback.steps.errors import Stuck
from cdprecorder.playback.steps.hands import Hands, ask
from cdprecorder.plumbing.cdp import Params
from cdprecorder.plumbing.event_loop import until
from replay.cassette.records import Action, Json
from replay.errors import InputError
from replay.text.urls import bare_url

_SETTINGS = (
    "Emulation.",
    "Input.",
)  # a cassette may be a stranger's, and other commands reach files and cookies
_HAS_PARAMETERS = re.compile(r"[\s(]*(?:async\s*)?(?:(?:function[^(]*)?\(\s*[^\s)]|[\w$]+\s*=>)")
_ON_NEW_DOCUMENT = "Page.addScriptToEvaluateOnNewDocument"


def _may_take_an_object(script: str, arguments: Json) -> bool:
    """An argument that lives in the page is recorded as null, or not at all."""
    takes_one = _HAS_PARAMETERS.match(script) and (not arguments or None in arguments)
    return bool(takes_one or re.search(r"\bthis\b", script))


class Commands:
    def __init__(self, hands: Hands) -> None:
        self._hands = hands
        self._parsed: set[str] = set()  # the tabs whose document has been parsed since we last navigated
        for event in (
            "Page.domContentEventFired",
            "Page.navigatedWithinDocument",
            "Page.frameStoppedLoading",
        ):
            hands.capture.listen(event, self._arrived)

    def _arrived(self, target: Target, params: Params) -> None:
        self._parsed.add(params.get("frameId", target.id))

    async def navigate(self, url: str, *, may_fail: bool) -> None:
        reply = (
            await self._go("Page.reload", {})
            if url == "(reload)"
            else await self._go("Page.navigate", {"url": url})
        )
        if not may_fail and (problem := "the browser refused" if reply is None else reply.get("errorText")):
            raise InputError(f"cannot open {bare_url(url)}: {problem}")

    async def go_through_history(self, url: str | None) -> None:
        """Only where it led was recorded. If both neighbours have that address, back is meant."""
        history = await ask(self._hands.target, "Page.getNavigationHistory", {}) or {}
        here, entries = history.get("currentIndex", 0), history.get("entries", [])
        places = [place for place, entry in enumerate(entries) if entry["url"] == url and place != here]
        if not places:
            raise Stuck(f"the tab's history does not hold {bare_url(url or 'the page that it led to')}")
        nearest = min(places, key=lambda place: abs(place - here))
        await self._go("Page.navigateToHistoryEntry", {"entryId": entries[nearest]["id"]})

    async def _go(self, method: str, params: Params) -> Params | None:
        tab = self._hands.target.id
        self._parsed.discard(tab)
        reply = await self._hands.send(method, params)
        if reply is not None and not reply.get("errorText"):
            await until(lambda: tab in self._parsed, LOAD_SECONDS)
        return reply

    async def run_script(self, action: Action, frame: str, script: str, arguments: Json) -> str | None:
        """Gives why it was not run. Raises `Stuck` if it fails where it did not."""
        if not script:
            return "its text was not recorded"
        target, method = self._hands.target, "Runtime.evaluate"
        params: Params = {"expression": script, "awaitPromise": True, "userGesture": True}
        if frame != target.id:
            target = self._hands.capture.frames.owners[frame]
            params["contextId"] = target.page_contexts[frame]
        if action.target == _ON_NEW_DOCUMENT:
            method, params = _ON_NEW_DOCUMENT, {"source": script}
        elif action.target == "Runtime.callFunctionOn":
            # Playwright sends an expression and a function alike, and calls the latter.
            source = f"({script})" if script.lstrip().startswith(("function", "async function")) else script
            call = f"(f => typeof f === 'function' ? f(...{json.dumps(arguments or [])}) : f)"
            params["expression"] = f"{call}(globalThis.eval({json.dumps(source)}))"
        inner = frame if action.frame else ""
        made = move("whole", "script", target=action.target, script=script, arguments=arguments, frame=inner)
        async with self._hands.moving(made):
            reply = await ask(target, method, params)
        if not (reply and "exceptionDetails" in reply) or action.error:
            return None
        if action.target == "Runtime.callFunctionOn" and _may_take_an_object(script, arguments):
            return "it threw an error, and may need an element that the recording does not name"
        # What it threw may be cut short in the middle of a secret, so only its class is shown.
        thrown = reply["exceptionDetails"].get("exception", {}).get("className", "an error")
        raise Stuck(f"it threw {thrown}, and in the recording it did not")

    async def set(self, action: Action) -> str | None:
        """Gives what went wrong."""
        method = "Emulation.setDeviceMetricsOverride" if action.kind == "viewport" else action.target
        if not (method.startswith(_SETTINGS) and isinstance(action.arguments, dict)):
            return "its arguments were not recorded"
        refused = await self._hands.send(method, action.arguments) is None
        return "the browser refused it" if refused and not action.error else None

    async def close_or_show(self, action: Action) -> None:
        hands = self._hands
        if action.text != "close":
            await hands.send("Page.bringToFront", {})
        elif hands.tab in hands.capture.targets:
            await hands.recording.save_before_closing(hands.tab)
            async with hands.moving(move("whole", "tab", text="close")):
                with suppress(CommandFailed):
                    await hands.recording.observer.connection.send(
                        "Target.closeTarget", {"targetId": hands.tab}
                    )
                await until(lambda: hands.tab not in hands.capture.targets, LOAD_SECONDS)
