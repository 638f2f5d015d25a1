"""Whether a script only looks.

An agent's script acts unless all that it calls is known to read. The scripts with which Playwright and
Puppeteer find and read elements are a closed set, which the tests run: those act if they name a change.
"""

import re

from replay.cassette.records import ActionKind

_NOT_CODE = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\$]|\\.|\$(?!\{))*`"""
    r"|(?<=[(,=])\s*/(?![/*])(?:[^/\\\n]|\\.)+/",
    re.DOTALL,
)
_DECLARATION = re.compile(r"\b(?:const|let|var)\s*(?:[\w$]+|\[[\w$,\s]*\]|\{[\w$,:\s]*\})\s*=")
_CHANGE = re.compile(r"""(?<![=!<>])=(?![=>])|<<=|>>=|\+\+|--|\bdelete\b|`|\\""")
_HEAD = re.compile(r"\bfunction\b\s*[\w$]*\s*\(")
_CALL = re.compile(
    r"(\bnew\s+[\w$.]++|(?<![\w$])[\w$]++|(?<!\})\)|\]|\?\.)\s*(?=\((\s*(?:async\b|function\b|[\w$]+\s*=>|\([^()]*\)\s*=>))?)"
)
_BARE_NEW = re.compile(r"\bnew\s+[\w$.]++(?!\s*\()")
_READS = frozenset(
    """
    if for while switch catch return typeof await async in of void function
    querySelector querySelectorAll getElementById getElementsByClassName getElementsByName getElementsByTagName
    getAttribute getAttributeNames hasAttribute closest matches contains getRootNode elementFromPoint hasFocus
    getBoundingClientRect getClientRects getComputedStyle getPropertyValue checkVisibility getSelection matchMedia
    getItem getTools getEntriesByType now parse stringify keys values entries from isArray
    String Number Boolean parseInt parseFloat toString toFixed min max round floor ceil abs
    trim slice substring split join includes indexOf startsWith endsWith toLowerCase toUpperCase replace
    replaceAll match test at concat flat
    """.split()  # noqa: SIM905
) | {f"new {name}" for name in ("Date", "Error", "Map", "RegExp", "Set", "URL", "URLSearchParams")}
# These call their argument, which must therefore be written out where it can be read.
_WALKS = frozenset({"map", "flatMap", "filter", "find", "findIndex", "some", "every", "reduce", "then"})

# The first that fits says what a client's own script does.
_CLIENT_CHANGES: list[tuple[ActionKind, re.Pattern[str]]] = [
    ("upload", re.compile(r"\.setInputFiles\(|\.files = ")),
    ("select", re.compile(r"\.selectOptions\(|\.selected = ")),
    (
        "script",
        re.compile(
            r"(?:\.(?:dispatchEvent|click|blur|blurNode|submit|requestSubmit|write|setItem|send)|\bfetch)\("
            r"|\.(?:innerHTML|src|href) = |\.append(?:Child)?\((?:script|link|style)\b"
        ),
    ),
    ("focus", re.compile(r"\.(?:fill|focus|focusNode|selectText|select)\(|\.(?:value|innerText) = ")),
    ("scroll", re.compile(r"\.scroll(?:IntoView|By|To)?\(|\.scroll(?:Top|Left) = ")),
]
# A bundle defines every helper and runs none. A screenshot's styles are taken back.
_CLIENT_SETUP = re.compile(r"const module = \{\}|function inPagePrepareForScreenshots")


def only_looks(source: str) -> bool:
    code = _HEAD.sub("function(", _DECLARATION.sub(" ", _NOT_CODE.sub(_blank, source)))
    if _CHANGE.search(code) or _BARE_NEW.search(code):
        return False
    return all(name in _READS or (name in _WALKS and inline) for name, inline in _CALL.findall(code))


def _blank(found: re.Match[str]) -> str:
    """A template after a name calls it."""
    return "()" if found[0][0] == "`" else " " if found[0].startswith(("//", "/*")) else '""'


def change_by_client(source: str) -> ActionKind | None:
    if _CLIENT_SETUP.search(source, 0, 400):
        return None
    return next((kind for kind, pattern in _CLIENT_CHANGES if pattern.search(source)), None)
