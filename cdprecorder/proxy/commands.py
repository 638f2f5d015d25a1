"""What the proxy reads of a CDP message: its envelope, and which kind of command it is."""

import json
import re
from typing import Any

import msgspec

SMALL = 64 << 10  # nothing longer is parsed, unless it has to be changed

SCRIPTS = frozenset({"Runtime.evaluate", "Runtime.callFunctionOn"})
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
_HELPER_LIBRARY = re.compile(r"\s*\(?\(\) => \{\s*const module = \{\};.*module\.exports", re.DOTALL)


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

    def acts(self) -> bool:
        """Whether the agent is using the tab, and not only attaching to it or looking at its title."""
        return self.method in _ACTS or (self.method in SCRIPTS and not self._is_housekeeping())

    def _is_housekeeping(self) -> bool:
        if len(self.params) > SMALL:
            return b"const module = {};" in bytes(memoryview(self.params)[:200])
        arguments = self.arguments()
        source = str(arguments.get("expression") or arguments.get("functionDeclaration"))
        if wrapped := _PLAYWRIGHT_WRAPPER.match(source):
            source = wrapped[1]
        elif source.startswith(
            "(utilityScript, ...args)"
        ):  # its older versions pass the function as an argument
            values = (argument.get("value") for argument in arguments.get("arguments", ()))
            source = next((value for value in values if isinstance(value, str)), source)
        elif _HELPER_LIBRARY.match(source):
            return True
        return len(source) < 2000 and _GLANCE.fullmatch(_NOT_CODE.sub("", source)) is not None


_decoder = msgspec.json.Decoder(Command)


def read_command(data: bytes) -> Command | None:
    """None for what Chrome will refuse. The parameters are skipped over, not parsed."""
    try:
        return _decoder.decode(data)
    except (ValueError, RecursionError):
        return None


def encode(message: object) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode()
