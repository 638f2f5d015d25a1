"""Whether a script only looks.

An agent's script acts unless all that it calls is known to read. The scripts with which a client library
finds and reads elements are a closed set, which the tests run: those act if they name a change.
"""

import re

from replay.cassette.records import ActionKind

_NOT_CODE = re.compile(
    r"(?P<comment>//[^\n\r\u2028\u2029]*|/\*.*?\*/)"
    r"""|(?P<string>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|(?P<template>`(?:[^`\\$]|\\.|\$(?!\{))*`)"""
    r"|(?<=[(,=>&|?:])\s*(?P<regex>/(?![/*])(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.)*\])+/\w*)"
    # Only a parser could tell a division from a regex that holds a quote.
    r"""|(?P<unclear>/(?=[^\n/]*["'`\[][^\n]*/))""",
    re.DOTALL,
)
_NAMES = r"\s*(?:[\w$]+|\[[\w$,\s]*\]|\{[\w$,:\s]*\})\s*="
_DECLARATION, _VAR = re.compile(rf"\b(?:const|let)\b{_NAMES}"), re.compile(rf"\bvar\b{_NAMES}")
_CHANGE = re.compile(
    r"(?<![=!<>])=(?![=>])|<<=|>>=|\+\+|--|\bdelete\b|`|\\|\bfor\s*\((?!\s*(?:const|let)\b)|\bnew\s+[\w$.]++(?!\s*\()"
)
_HEAD = re.compile(r"\bfunction\b\s*[\w$]*\s*\(")
_CALL = re.compile(r"(\bnew\s+[\w$.]++|(?:(?<!\.)\.\s*)?(?<![\w$])[\w$]++|[)\]]|\?\.)\s*\(")
_FUNCTION = re.compile(r"\s*(?:async\s*)?(?:function\(|[\w$]+\s*=>|\([^()]*\)\s*=>)")
_LITERAL = re.compile(r'\s*(?:"[./]?"|\d+|null|Boolean|Number|String|)\s*')
_PUNCTUATION = re.compile(r"[,()\[\]{}]")
_GLOBALS = """
    if for while switch catch return typeof await async in of void function
    String Number Boolean parseInt parseFloat getComputedStyle getSelection matchMedia
    """
_METHODS = """
    querySelector querySelectorAll getElementById getElementsByClassName getElementsByName getElementsByTagName
    getAttribute getAttributeNames hasAttribute closest matches contains getRootNode elementFromPoint hasFocus
    getBoundingClientRect getClientRects getComputedStyle getPropertyValue checkVisibility getSelection matchMedia
    getItem getTools getEntriesByType now keys values entries isArray toJSON toString toFixed
    min max round floor ceil abs trim slice substring split join includes indexOf startsWith endsWith
    toLowerCase toUpperCase match test at concat flat
    """
_READS = frozenset(
    [
        *_GLOBALS.split(),
        *(f".{name}" for name in _METHODS.split()),
        *(f"new{name}" for name in ("Date", "Error", "Map", "RegExp", "Set", "URL", "URLSearchParams")),
    ]
)
# These call some of their arguments, which must therefore be written out where they can be read.
_CALLBACKS = {
    **dict.fromkeys((".map", ".flatMap", ".filter", ".find", ".findIndex", ".some", ".every"), slice(1)),
    **dict.fromkeys((".from", ".parse", ".stringify"), slice(1, 2)),
    ".reduce": slice(1), ".then": slice(2), ".catch": slice(1),
}  # fmt: skip
# `location` and `classList` have a `replace` too, which takes neither a regex nor an empty string.
_REPLACES_TEXT = re.compile(r'\s*(?:"/"\s*,\s*"\.?"|"\.?"\s*,\s*"")\s*\)')

# The first that fits says what a client's own script does. It may be minified.
_CLIENT_CHANGES: list[tuple[ActionKind, re.Pattern[str]]] = [
    ("upload", re.compile(r"\.setInputFiles\(|\.files ?=(?!=)")),
    ("select", re.compile(r"\.selectOptions\(|\.selected ?=(?!=)")),
    ("focus", re.compile(r"""new [\w.]*Event\(["']input["']""")),  # the page says if it filled the field
    (
        "script",
        re.compile(
            r"(?:\.(?:dispatchEvent|click|blur|blurNode|submit|requestSubmit|write|setItem|send)|\bfetch)\("
            r"|\.(?:innerHTML|src|href) ?=(?!=)|\.append(?:Child)?\((?:script|link|style)\b"
        ),
    ),
    ("focus", re.compile(r"\.(?:fill|focus|focusNode|selectText|select)\(|\.(?:value|innerText) ?=(?!=)")),
    ("scroll", re.compile(r"\.scroll(?:IntoView|By|To)?\(|\.scroll(?:Top|Left) ?=(?!=)")),
]
EMPTIES_A_FIELD = re.compile(
    r"""\.(?:value|innerText) ?= ?(?:''|"")"""
)  # as Puppeteer's `fill` may, with no event
# A bundle defines every helper and runs none. A screenshot's styles are taken back, and a trace's snapshots read.
_CLIENT_SETUP = re.compile(
    r"const module = \{\}|function (?:inPagePrepareForScreenshots|frameSnapshotStreamer)"
)


def only_looks(source: str) -> bool:
    code = _HEAD.sub("function(", _DECLARATION.sub("let ", _NOT_CODE.sub(_blank, source)))
    if _FUNCTION.match(code.lstrip(" \n(")) or _FUNCTION.match(code):  # elsewhere, `var` sets a global
        code = _VAR.sub("let ", code)
    if _CHANGE.search(code):
        return False
    position = 0
    while call := _CALL.search(code, position):
        if not _reads(code, call):
            return False
        position = call.end()
    return True


def _blank(found: re.Match[str]) -> str:
    match found.lastgroup:
        case "comment":
            return " "
        case "string":
            return '"."' if found[0][1:-1].strip() else '""'
        case "template":
            return "()"  # after a name, it calls it
        case "regex":
            return '"/"'
    return "="


def _reads(code: str, call: re.Match[str]) -> bool:
    name = "".join(call[1].split())
    if name == ")":  # a function that is called where it is written
        callee = _arguments(code, _opening(code, call.start()) + 1)
        return len(callee) == 1 and bool(_FUNCTION.match(callee[0]))
    if name in (".replace", ".replaceAll"):
        return bool(_REPLACES_TEXT.match(code, call.end()))
    if name in _CALLBACKS:
        given = _arguments(code, call.end())
        spread = any(each.lstrip().startswith("...") for each in given)
        called = given[_CALLBACKS[name]]
        return not spread and all(_FUNCTION.match(each) or _LITERAL.fullmatch(each) for each in called)
    return name in _READS


def _opening(code: str, closing: int) -> int:
    depth = 0
    for position in range(closing, -1, -1):
        depth += (code[position] == ")") - (code[position] == "(")
        if not depth:
            return position
    return closing


def _arguments(code: str, start: int) -> list[str]:
    """What stands between the commas, from `start` to the bracket that closes the list."""
    found, depth = [], 0
    for mark in _PUNCTUATION.finditer(code, start):
        if not depth and mark[0] in ",)":
            found.append(code[start : mark.start()])
            start = mark.end()
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if depth < 0:
            break
    return found


def change_by_client(source: str) -> ActionKind | None:
    if _CLIENT_SETUP.search(source, 0, 400):
        return None
    return next((kind for kind, pattern in _CLIENT_CHANGES if pattern.search(source)), None)
