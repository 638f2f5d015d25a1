"""Telling the agent's use of a tab from what its client does to every tab.

This decides which tab is "the page", and which tabs of an attached browser are stored at all.
"""

import base64
import re
from typing import NamedTuple

from cdprecorder.capture.actions import chromedriver
from cdprecorder.capture.actions.moves import SCRIPTS, Move, read_move
from cdprecorder.proxy.commands import SMALL, Command

_OTHER_USES = frozenset(
    {
        "Page.crash", "Page.setDocumentContent", "Page.captureScreenshot", "Page.printToPDF",
        "DOM.setOuterHTML", "DOM.setAttributeValue", "DOM.setNodeValue", "DOM.removeNode",
        "Runtime.runScript", "WebMCP.invokeTool", "WebMCP.cancelInvocation",
    }
)  # fmt: skip
# Clients run these in every tab, to list the tabs.
_GLANCE = re.compile(
    r"(?:\(\)=>|function\(\))?\{?(?:return)?"
    r"(?:(?:window\.)?document\.(?:title|URL|readyState|visibilityState|hasFocus\(\))|(?:window\.)?location\.href"
    r"|window|globalThis|1|1\+1);?\}?;?"
)
_NOT_CODE = re.compile(r"//# sourceURL=\S*|\s+")
_PLAYWRIGHT_WRAPPER = re.compile(r'\(utilityScript, [^"]*"([^"]{0,200})"')
_FOR_EVERY_TAB = re.compile(
    rb"__playwright|__puppeteer|module\.exports\.(?:Utility|Injected|Storage)Script\b"
)
# Signs that a script is the client library's own, though it runs in the page's world.
_CLIENT_INTERNALS = re.compile(
    _FOR_EVERY_TAB.pattern
    + rb'|JSHandle@|utilityScript\.(?:jsonValue|evaluate\(\w+, \w+, \\"(?:async )?\((?:\[?injected|h\) => h\.))'
    rb"|const result\w* = \{ __proto__: null \};"  # Playwright's `get_property`
    rb"|content \+= new XMLSerializer\(\)"  # Puppeteer's `content`, which has the name of a frame's `evaluate`
    rb"|sourceURL=pptr:(?:internal|\w+;\S*%2Flib%2F(?:\w+%2F)?puppeteer%2F)"
    # chrome-devtools-mcp bundles Puppeteer. It runs the agent's scripts from another folder.
    rb"|sourceURL=pptr:\w+;\S*%2Fchrome-devtools-mcp%2F\S*%2Fsrc%2F(?:third_party|utils)%2F"
)
# Playwright serves this page in a tab of its own while it saves or restores storage.
_STORAGE_STUB = base64.b64encode(b"<html></html>")
_CLIENT_WORLD = re.compile(
    rb'"id":(\d+),"origin":"(?:chrome-extension:|[^"]*","name":"__(?:playwright|puppeteer)_utility_world)'
)
_CLIENT_BUNDLE = b"const module = {}"


class Meaning(NamedTuple):
    move: Move | None
    uses_tab: bool
    is_call: bool = False


class Acting:
    def __init__(self) -> None:
        self._client_worlds: set[tuple[str | None, str]] = set()  # session and context id

    def context_created(self, session: str | None, event: bytes) -> None:
        if world := _CLIENT_WORLD.search(event):
            self._client_worlds.add((session, world[1].decode()))
        elif number := re.search(rb'"id":(\d+)', event):  # ids start again in a new process
            self._client_worlds.discard((session, number[1].decode()))

    def read(self, command: Command) -> Meaning:
        if command.method in SCRIPTS:
            return self._read_script(command)
        typed = command.method == "Input.insertText"
        move = read_move(command.method, command.arguments() if typed else command.small_arguments())
        on_every_tab = not move or move.action.kind in ("setting", "viewport")
        uses_tab = command.method in _OTHER_USES or not on_every_tab
        return Meaning(move, uses_tab, command.method == "WebMCP.invokeTool")

    def _read_script(self, command: Command) -> Meaning:
        raw = bytes(command.params)
        if len(raw) > SMALL and _CLIENT_BUNDLE in raw[:400]:
            return Meaning(None, False)
        if chromedriver.MARK.search(raw):
            given = command.arguments()
            source = str(given.get("functionDeclaration") or given.get("expression") or given.get("source"))
            move = chromedriver.read_chromedriver_script(command.method, source)
            return Meaning(move, "functionDeclaration" in given or bool(move))
        by_client = _CLIENT_INTERNALS.search(raw) is not None
        arguments = (
            command.arguments() if by_client or b"utilityScript" in raw[:80] else command.small_arguments()
        )
        # An object's id is its isolate, its context and a serial number.
        context = str(arguments.get("objectId", "..")).split(".")[1:2]
        context += [str(arguments.get(key)) for key in ("contextId", "executionContextId")]
        in_its_world = any((command.session, each) in self._client_worlds for each in context)
        by_client = by_client or in_its_world
        move = read_move(
            command.method,
            arguments if by_client or len(raw) <= SMALL else {},
            by_client=by_client,
            in_its_world=in_its_world,
        )
        if move and (number := next(filter(str.isdecimal, context), None)):
            move = move._replace(context=int(number))
        if command.method.startswith("Page."):
            return Meaning(move, False)
        if by_client:
            is_call = b"callTool(params" in raw
            return Meaning(move, (bool(move) or is_call) and not _FOR_EVERY_TAB.search(raw), is_call)
        source = str(arguments.get("expression") or arguments.get("functionDeclaration"))
        if wrapped := _PLAYWRIGHT_WRAPPER.match(source):
            source = wrapped[1]
        return Meaning(move, len(source) >= 2000 or not _GLANCE.fullmatch(_NOT_CODE.sub("", source)))


def serves_a_stub(command: Command) -> bool:
    return command.method == "Fetch.fulfillRequest" and b'"%s"' % _STORAGE_STUB in bytes(command.params)
