"""What one CDP command does to the page. It is a move unless it is known only to look."""

import json
import re
from pathlib import PureWindowsPath
from typing import Any, Literal, NamedTuple

from cdprecorder.capture.actions.scripts import EMPTIES_A_FIELD, change_by_client, only_looks
from cdprecorder.plumbing.cdp import Params
from replay.cassette.records import Action, ActionKind, Json

SCRIPTS = frozenset(
    {
        "Runtime.evaluate", "Runtime.callFunctionOn", "Debugger.evaluateOnCallFrame",
        "Page.addScriptToEvaluateOnNewDocument",
    }
)  # fmt: skip
MODIFIERS = ("Alt", "Control", "Meta", "Shift")
_LOOKS = re.compile(
    r"(?!Fetch\.enable)\w+\.(?:enable|disable|(?:get|query|describe|request|resolve|search|capture|print|release|take"
    r"|collect|discard|push|read|await)\w*|performSearch)"
    r"|(?:Overlay|Tracing|Profiler|HeapProfiler|Log|Performance|Audits|IO|Accessibility|Schema|SystemInfo)\.\w+"
    # Connecting, and leaving.
    r"|Target\.(?!closeTarget|activateTarget|exposeDev)\w+|Browser\.close|Browser\.setDownloadBehavior"
    r"|Extensions\.(?:loadUnpacked|uninstall)"
    r"|Runtime\.(?:runIfWaitingForDebugger|addBinding|removeBinding|setAsyncCallStackDepth)"
    r"|Page\.(?:createIsolatedWorld|setLifecycleEventsEnabled|setFontFamilies|\w*[sS]creencast\w*|setBypassCSP"
    r"|setDownloadBehavior|setInterceptFileChooserDialog|removeScriptToEvaluateOnNewDocument)"
    r"|Emulation\.(?:setFocusEmulationEnabled|setDefaultBackgroundColorOverride)|Input\.setInterceptDrags"
    r"|Network\.(?:setCacheDisabled|setAttachDebugStack)|Security\.setIgnoreCertificateErrors"
    r"|Debugger\.(?:setSkipAllPauses|setBlackbox\w+|setAsyncCallStackDepth)"
    # These have records of their own: a call, a request that was withheld, the viewport.
    r"|WebMCP\.(?:invokeTool|cancelInvocation)|Fetch\.(?:continue|fulfill|fail)\w+|Browser\.setWindowBounds"
)
_UNSET: tuple[Json, ...] = (None, False, [], "", "light", "no-preference", "none")
_HISTORY = {"Page.reload": "(reload)", "Page.navigateToHistoryEntry": "(history)"}
_TABS = {
    "Page.close": "close", "Target.closeTarget": "close",
    "Page.bringToFront": "activate", "Target.activateTarget": "activate",
}  # fmt: skip
_LEAD_INS: dict[str, ActionKind] = {
    "DOM.focus": "focus", "Input.imeSetComposition": "focus", "DOM.scrollIntoViewIfNeeded": "scroll",
}  # fmt: skip
_BUTTONS = ("left", "middle", "right", "back", "forward")
_PLAYWRIGHT_CALL = re.compile(r"\(utilityScript, [^\"]*(?=\")")
_PLAYWRIGHT_PREDICATE = re.compile(r'\["o","expression",(?=")')

# A `lead-in` prepares input, as scrolling a button into view does, and becomes part of it if it follows.
Part = Literal[
    "whole", "lead-in", "point", "down", "up", "wheel", "text", "erase", "key", "modifier", "release"
]
_POINTER: dict[str, Part] = {
    "mousePressed": "down", "touchStart": "down", "mouseWheel": "wheel",
    "mouseReleased": "up", "touchEnd": "up", "touchCancel": "up", "drop": "up", "dragCancel": "up",
}  # fmt: skip


class Move(NamedTuple):
    part: Part
    action: Action  # as it would be written if it stood alone
    is_key_down: bool = False
    may_empty: bool = False  # the field that is about to be typed into
    context: int | None = None  # the execution context of a script

    @property
    def is_announced(self) -> bool:
        """The frame that it reaches gets an event first, at which it reports how it stood."""
        return self.part not in ("whole", "lead-in", "wheel")


def move(part: Part, kind: ActionKind, **fields: Any) -> Move:
    return Move(part, Action(number=0, kind=kind, **fields))


def read_move(
    method: str, params: Params, *, by_client: bool = False, in_its_world: bool = False
) -> Move | None:
    """`by_client` marks a script of the client library's own, and `in_its_world` one that runs no code of the
    agent's. `params` is empty if they were too long to read."""
    if method in SCRIPTS:
        return _client_script(method, params, in_its_world) if by_client else _script(method, params)
    # To reach beyond the viewport Chrome resizes it, and the page hears of that.
    if _LOOKS.fullmatch(method) and not params.get("captureBeyondViewport"):
        return None
    if method in ("Input.dispatchKeyEvent", "Input.insertText"):
        return _key(params) if "type" in params else move("text", "type", text=str(params.get("text", "")))
    if method.startswith("Input.") and method not in _LEAD_INS:
        return _pointer(method, params)
    if method == "Page.navigate" or method in _HISTORY:
        return move("whole", "navigate", target=str(params.get("url") or _HISTORY.get(method)))
    if method in _LEAD_INS:
        return move("lead-in", _LEAD_INS[method], target=method)
    if method in _TABS:
        return move("whole", "tab", text=_TABS[method])
    if method == "DOM.setFileInputFiles":
        return move("whole", "upload", files=[PureWindowsPath(file).name for file in params.get("files", ())])
    if method == "Page.handleJavaScriptDialog":
        return move("whole", "dialog", text="accept" if params.get("accept") else "dismiss")
    if method == "Emulation.setDeviceMetricsOverride":
        size = int(params.get("width", 0)), int(params.get("height", 0))
        return move("whole", "viewport", viewport=size, arguments=params)
    if (method.startswith("Emulation.") or ".set" in method) and _sets_nothing(params):
        return None
    if method.startswith("Emulation."):
        return move("whole", "setting", target=method, arguments=params)
    # The arguments of any other command could be credentials, such as cookies.
    return move("whole", "setting", target=method)


def _sets_nothing(params: Params) -> bool:
    """As when a client connects, and asks for what a browser does anyway."""
    values = [each.get("value") for each in params.get("features", ())]
    return bool(params) and all(
        each in _UNSET for each in [*values, *(params[name] for name in params if name != "features")]
    )


def _source(params: Params) -> str:
    return str(params.get("expression") or params.get("functionDeclaration") or params.get("source") or "")


def _polled(source: str, given: list[str]) -> str:
    """The agent's own code, which `waitForFunction` has the client's script run."""
    if "globalThis.eval(expression" in source and (found := _PLAYWRIGHT_PREDICATE.search(source)):
        return str(json.JSONDecoder().raw_decode(source, found.end())[0])
    return given[0] if "createFunction" in source and given and "PuppeteerUtil" not in given[0] else ""


def _client_script(method: str, params: Params, in_its_world: bool) -> Move | None:
    given = [each["value"] for each in params.get("arguments", ()) if isinstance(each.get("value"), str)]
    source = " ".join([_source(params), *given])
    if not in_its_world and (predicate := _polled(_source(params), given)):
        return None if only_looks(predicate) else move("whole", "script", target=method, script=predicate)
    # Neither the text nor the arguments are kept: they may hold a password that is about to be filled in.
    kind = None if "callTool(params" in source else change_by_client(source)
    if kind in ("focus", "scroll"):
        return move("lead-in", kind)._replace(may_empty=bool(EMPTIES_A_FIELD.search(source)))
    return move("whole", kind) if kind else None


def _script(method: str, params: Params) -> Move | None:
    source = _source(params)
    arguments: Json = [each.get("value") for each in params.get("arguments", ())]
    if wrapper := _PLAYWRIGHT_CALL.match(source):
        source, end = json.JSONDecoder().raw_decode(wrapped := source, wrapper.end())
        arguments = _playwright_arguments(wrapped[end:])
    source = re.sub(r"\s*//# sourceURL=\S*\s*$", "", source)
    # Playwright and CDP call a script that is only the name of a function.
    may_be_called = bool(wrapper or "functionDeclaration" in params) and re.fullmatch(r"[\w$.]+", source)
    if (
        params
        and only_looks(source)
        and not (may_be_called and not source.startswith(("document.", "location.")))
    ):
        return None
    return move(
        "whole", "script", target=method, script=source, arguments=arguments if any(arguments) else None
    )


def _playwright_arguments(rest: str) -> list[Json]:
    """As plain JSON, so that the redactor sees which key each value is under."""

    def plain(value: Json) -> Json:
        match value:
            case ["a", *items]:
                return list(map(plain, items))
            case ["o", *pairs]:
                return {str(key): plain(item) for key, item in zip(pairs[::2], pairs[1::2], strict=False)}
        return None if isinstance(value, list | dict) else value

    try:
        return list(map(plain, json.JSONDecoder().raw_decode(rest, rest.index("["))[0]))
    except (ValueError, RecursionError):
        return []


def _modifiers(params: Params) -> list[str]:
    return [name for bit, name in enumerate(MODIFIERS) if int(params.get("modifiers") or 0) >> bit & 1]


def _key(params: Params) -> Move:
    text, held = str(params.get("text") or ""), _modifiers(params)
    key = str(params.get("key") or params.get("code") or text or params.get("windowsVirtualKeyCode", ""))
    key = {"\r": "Enter", "\n": "Enter", "\t": "Tab"}.get(key, key)
    # Control with Alt is how some keyboards type a character.
    is_shortcut = "Meta" in held or ("Control" in held and not ("Alt" in held and text))
    if (
        params["type"] == "rawKeyDown" and len(key) == 1
    ):  # Chrome types its text only with the `char` that follows
        text = ""
    pressed = {"text": "+".join([*(each for each in held if each != key), key]), "modifiers": held}
    if params["type"] == "keyUp" or (params["type"] == "char" and not text.isprintable()):
        return move("release", "press", **(pressed if len(key) > 1 else {}))
    if key in MODIFIERS:
        return move("modifier", "press", **pressed)
    if not is_shortcut and (text.isprintable() if text else len(key) == 1 and "Alt" not in held):
        made = move("text", "type", text=text)
    else:
        made = move("erase" if pressed["text"] == "Backspace" else "key", "press", **pressed)
    return made._replace(is_key_down=params["type"] != "char")


def _pointer(method: str, params: Params) -> Move:
    touches = params.get("touchPoints")
    place = touches[0] if touches else params
    fields: dict[str, Any] = {"modifiers": _modifiers(params)}
    if "x" in place and "y" in place:
        fields["path"] = [(round(float(place["x"]), 2), round(float(place["y"]), 2))]
    if method == "Input.synthesizeTapGesture":
        return move("whole", "click", button="touch", count=int(params.get("tapCount", 1)), **fields)
    if method == "Input.synthesizeScrollGesture":
        distance = -float(params.get("xDistance", 0)), -float(params.get("yDistance", 0))
        return move("wheel", "scroll", distance=distance, **fields)
    if "type" not in params:
        return move("whole", "setting", target=method, arguments=params)
    part = _POINTER.get(params["type"], "point")
    if part == "wheel":
        distance = float(params.get("deltaX", 0)), float(params.get("deltaY", 0))
        return move(part, "scroll", distance=distance, **fields)
    if part == "point":
        return move(part, "hover", **fields)
    button = (
        "touch"
        if touches is not None
        else params.get("button")
        if params.get("button") in _BUTTONS
        else "left"
    )
    return move(part, "click", button=button, count=max(int(params.get("clickCount", 1)), 1), **fields)
