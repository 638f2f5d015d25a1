"""What Chrome needs to be told of a key, on a US keyboard."""

import sys
from collections.abc import Sequence

from cdprecorder.capture.actions.moves import MODIFIERS
from cdprecorder.plumbing.cdp import Params

_NAMED = {
    "Backspace": 8, "Tab": 9, "Enter": 13, "Shift": 16, "Control": 17, "Alt": 18, "Pause": 19, "CapsLock": 20,
    "Escape": 27, "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowUp": 38,
    "ArrowRight": 39, "ArrowDown": 40, "Insert": 45, "Delete": 46, "Meta": 91, "ContextMenu": 93,
    **{f"F{number}": 111 + number for number in range(1, 25)},
}  # fmt: skip
# A key's characters without Shift and with it, its code, and its number.
_PRINTING = [
    (" ", "Space", 32), (";:", "Semicolon", 186), ("=+", "Equal", 187), (",<", "Comma", 188), ("-_", "Minus", 189),
    (".>", "Period", 190), ("/?", "Slash", 191), ("`~", "Backquote", 192), ("[{", "BracketLeft", 219),
    ("\\|", "Backslash", 220), ("]}", "BracketRight", 221), ("'\"", "Quote", 222),
    *((f"{digit}{sign}", f"Digit{digit}", 48 + digit) for digit, sign in enumerate(")!@#$%^&*(")),
    *((chr(number + 32) + chr(number), f"Key{chr(number)}", number) for number in range(65, 91)),
]  # fmt: skip
_KEYS = {
    **{name: (name + "Left" * (name in MODIFIERS), number) for name, number in _NAMED.items()},
    **{character: (code, number) for characters, code, number in _PRINTING for character in characters},
}
# A client may have given only a key's code or its number.
_ALIASES = {
    **{str(number): name for name, number in _NAMED.items() if number > 9},
    **{code: characters[0] for characters, code, _ in _PRINTING},
}
# On macOS these are the system's work, and so no key makes Chrome do them.
_MAC_COMMANDS = {"a": "selectAll", "c": "copy", "x": "cut", "v": "paste", "z": "undo"}


def has_key(character: str) -> bool:
    return character in _KEYS


def modifier_bits(held: Sequence[str]) -> int:
    return sum(1 << bit for bit, name in enumerate(MODIFIERS) if name in held)


def key_event(key: str, held: Sequence[str], *, down: bool) -> Params:
    key = _ALIASES.get(key, key)
    code, number = _KEYS.get(key, ("", 0))
    event: Params = {
        "key": key,
        "code": code,
        "windowsVirtualKeyCode": number,
        "modifiers": modifier_bits(held),
    }
    if not down:
        return {"type": "keyUp", **event}
    if sys.platform == "darwin" and list(held) == ["Meta"] and key in _MAC_COMMANDS:
        event["commands"] = [_MAC_COMMANDS[key]]
    text = "\r" if key == "Enter" else key * (len(key) == 1)
    if text and set(held) <= {"Shift"}:
        return {"type": "keyDown", "text": text, "unmodifiedText": text, **event}
    return {"type": "rawKeyDown", **event}
