"""How agents number a page's elements for a model, and how such a number is mentioned afterwards."""

import re

_ROLES = (
    "button|link|textbox|searchbox|combobox|listbox|option|checkbox|radio|switch|slider|spinbutton|menuitem|tab"
    "|heading|image|img|paragraph|list|listitem|row|cell|generic|StaticText|RootWebArea"
)
# `[17]<button>`, `[17] button`, `[0-17] button`, `[ref=e17]` and `uid=1_17`. A page's own "Cart [3]" is none.
_LABEL = (
    rf"(?<![\w\])])\[(\d+)\](?=<\w| (?:{_ROLES})\b)"
    r"|(?:^\s*|: )\[(\d+-\d+)\](?= \w)"
    r"|\[ref=(\w+)\]"
    r"|^\s*uid=(\d+_\d+)\b"
)
_HANDLE = r"((?:f\d+)?e\d+|\d+(?:[-_]\d+)?)(?![\w-]|[.,]\d)"
_MENTION = (
    r"(?i:\b(?:index|element(?:[ _]?(?:id|index))?|ref|uid|bid(?==)|node(?:[ _]?id)?)\b[\\\"':=#\[ ]{1,8}"
    r"|\b(?:click|dblclick|hover|fill|type|input|select|select_option|press|check)(?:\([\\\"']*| \[)"
    rf"|(?<![\w\])])\[(?=[\w-]+\])){_HANDLE}"
)
LABEL = re.compile(_LABEL, re.MULTILINE)
LABEL_OR_MENTION = re.compile(f"{_LABEL}|{_MENTION}", re.MULTILINE)
# A mention is the agent's only in such a line. A page may well say "UV index 4".
OF_A_MOVE = re.compile(r'(?i)element|click|hover|type|input|fill|select|scroll|ref=|uid|"index\\*"')
BEFORE_A_TAB = re.compile(r"(?i)\b(?:tab|target|page)(?:[ _]?id)?\W{1,6}$")

_ELEMENT_KEY = re.compile(
    r"(?i)index|idx|bid|target"
    r"|(?:(?:start|end|from|to|source|target)_?)?"
    r"(?:ref|uid|(?:element|(?:backend_?)?node|highlight)(?:_?(?:id|index|ref|number))?)"
)
_MOVE = re.compile(r"(?i)(?:^|_)(?:(?:dbl)?click|tap|hover|focus|fill|type|input|select|check|drag)(?:$|_)")
_TYPED_KEY = re.compile(r"(?i)text|value|content|query|keys?|[xy]|coordinates?(?:_[xy])?")


def is_handle(text: str) -> bool:
    return re.fullmatch(r"(?:[a-z]?\d++[-_]?)+", text) is not None


def handle_in(found: re.Match[str]) -> str:
    return found[found.lastindex or 0]


def with_handle(found: re.Match[str], handle: str) -> str:
    start, end = found.span(found.lastindex or 0)
    return found.string[found.start() : start] + handle + found.string[end : found.end()]


def is_move(name: str) -> bool:
    """Whether a tool or an action of this name is aimed at an element."""
    return _MOVE.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)) is not None


def names_an_element(key: str, within: str = "") -> bool:
    """`within` is the tool or action whose argument this is."""
    return bool(_ELEMENT_KEY.fullmatch(key) or (key == "id" and is_move(within)) or key in ("click", "hover"))


def is_typed(key: str) -> bool:
    """Whether an argument of this name is the agent's own data, whatever it looks like."""
    return _TYPED_KEY.fullmatch(key) is not None
