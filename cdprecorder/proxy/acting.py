"""Telling the agent's use of a tab from what its client does to every tab.

This decides which tab is "the page", and which tabs of an attached browser are stored at all.
"""

import base64
import re

from cdprecorder.proxy.commands import SMALL, Command

SCRIPTS = frozenset(
    {"Runtime.evaluate", "Runtime.callFunctionOn", "Runtime.runScript", "Debugger.evaluateOnCallFrame"}
)
_ACTS = frozenset(
    {
        "Page.navigate", "Page.reload", "Page.navigateToHistoryEntry", "Page.bringToFront", "Page.close",
        "Page.crash", "Page.setDocumentContent", "Page.captureScreenshot", "Page.printToPDF",
        "Input.dispatchMouseEvent", "Input.dispatchKeyEvent", "Input.dispatchTouchEvent", "Input.insertText",
        "Input.dispatchDragEvent", "Input.imeSetComposition", "Input.synthesizeTapGesture",
        "DOM.setFileInputFiles", "DOM.setOuterHTML", "DOM.setAttributeValue", "DOM.setNodeValue",
        "DOM.removeNode", "WebMCP.invokeTool", "WebMCP.cancelInvocation",
    }
)  # fmt: skip
# Clients run these in every tab, to list the tabs or to install their own helpers.
_GLANCE = re.compile(
    r"(?:\(\)=>|function\(\))?\{?(?:return)?"
    r"(?:(?:window\.)?document\.(?:title|URL|readyState|visibilityState|hasFocus\(\))|(?:window\.)?location\.href"
    r"|window|globalThis|1|1\+1);?\}?;?"
)
_NOT_CODE = re.compile(r"//# sourceURL=\S*|\s+")
_PLAYWRIGHT_WRAPPER = re.compile(r'\(utilityScript, [^"]*"([^"]{0,200})"')
_CLIENT_INTERNALS = re.compile(
    rb"__playwright|__puppeteer|JSHandle@|module\.exports\.(?:Utility|Injected|Storage)Script\b"
)
# Playwright serves this page in a tab of its own while it saves or restores storage.
_STORAGE_STUB = base64.b64encode(b"<html></html>")
# A client's own world is where it finds and reads things. These are the scripts there that change something.
_CLIENT_WORLD = re.compile(rb'"id":(\d+),"origin":"[^"]*","name":"__(?:playwright|puppeteer)_utility_world')
_CHANGES = re.compile(rb"callTool\(params|\.fill\(|selectOptions|dispatchEvent|setInputFiles|document\.open")


class Acting:
    def __init__(self) -> None:
        self._client_worlds: set[tuple[str | None, str]] = set()  # session and context id

    def context_created(self, session: str | None, event: bytes) -> None:
        if world := _CLIENT_WORLD.search(event):
            self._client_worlds.add((session, world[1].decode()))
        elif number := re.search(rb'"id":(\d+)', event):  # ids start again in a new process
            self._client_worlds.discard((session, number[1].decode()))

    def acts(self, command: Command) -> bool:
        return command.method in _ACTS or (command.method in SCRIPTS and not self._is_housekeeping(command))

    def _is_housekeeping(self, command: Command) -> bool:
        if _CLIENT_INTERNALS.search(command.params):
            return True
        if len(command.params) > SMALL:
            return False
        arguments = command.arguments()
        # An object's id is its isolate, its context and a serial number.
        context = str(arguments.get("objectId", "..")).split(".")[1:2]
        context += [str(arguments.get(key)) for key in ("contextId", "executionContextId")]
        if any((command.session, each) in self._client_worlds for each in context):
            return not _CHANGES.search(command.params)
        source = str(arguments.get("expression") or arguments.get("functionDeclaration"))
        if wrapped := _PLAYWRIGHT_WRAPPER.match(source):
            source = wrapped[1]
        return len(source) < 2000 and _GLANCE.fullmatch(_NOT_CODE.sub("", source)) is not None


def serves_a_stub(command: Command) -> bool:
    return command.method == "Fetch.fulfillRequest" and b'"%s"' % _STORAGE_STUB in bytes(command.params)
