"""What a person would read on a page: a line for each block, with the state of its fields."""

import re
from collections.abc import Callable, Sequence

from replay.trial.dom.tree import Element, Text

_INLINE = frozenset({
    "a", "abbr", "b", "bdi", "bdo", "cite", "code", "data", "del", "dfn", "em", "font", "i", "ins",
    "kbd", "mark", "output", "q", "s", "samp", "slot", "small", "span", "strong", "sub", "sup", "time", "u",
    "var", "wbr", "svg tspan",
})  # fmt: skip
_SPACED = frozenset({"td", "th", "button", "label", "input", "select", "textarea", "img"})
_SPACE = re.compile(r"\s+")

# A node to read, with the shadow hosts around it (innermost last), or text that is ready.
_Step = tuple[Element, tuple[Element, ...]] | str


def visible_text(root: Element, frame_root: Callable[[Element], Element | None]) -> str:
    pieces = []
    pending: list[_Step] = [(root, ())]
    while pending:
        step = pending.pop()
        if isinstance(step, str):
            pieces.append(step)
            continue
        element, hosts = step
        edge = "" if element.kind in _INLINE else " " if element.kind in _SPACED else "\n"
        inner = frame_root(element) if element.visible else None
        content = [(inner, ())] if inner else _content(element, hosts)
        pending += [edge, *reversed(content), edge] if element.visible else reversed(content)
    lines = (_SPACE.sub(" ", line).strip() for line in "".join(pieces).split("\n"))
    return "\n".join(filter(None, lines))


def _content(element: Element, hosts: tuple[Element, ...]) -> list[_Step]:
    if (label := _label(element)) is not None:
        return [label] if element.visible else []
    nodes: Sequence[Element | Text] = element.children
    if element.shadow_root:
        nodes, hosts = element.shadow_root.children, (*hosts, element)
    elif element.kind == "slot" and hosts and (assigned := _assigned(element, hosts[-1])):
        nodes, hosts = assigned, hosts[:-1]
    shows_text = element.visible and not (element.kind == "details" and "open" not in element.attributes)
    # A hidden element is still entered: `visibility: visible` can show what is inside it.
    return [
        (node, hosts) if isinstance(node, Element) else _SPACE.sub(" ", node.data)
        for node in nodes
        if shows_text or isinstance(node, Element)
    ]


def _assigned(slot: Element, host: Element) -> list[Element | Text]:
    name = slot.attributes.get("name", "")
    return [
        node
        for node in host.children
        if name == (node.attributes.get("slot", "") if isinstance(node, Element) else "")
    ]


def _label(element: Element) -> str | None:
    """What stands for an element whose children are not what it shows."""
    if element.kind == "select":
        return f"[{', '.join(option.text.strip() for option in element.elements() if option.checked)}]"
    if element.kind == "input" and element.attributes.get("type", "").lower() in ("checkbox", "radio"):
        return "[x]" if element.checked else "[ ]"
    if element.kind == "input" and element.attributes.get("type", "").lower() == "password":
        return "[•••]" if element.value else "[]"
    if element.kind in ("input", "textarea"):
        return f"[{element.value}]"
    if element.kind in ("img", "iframe", "canvas", "video", "audio", "noscript"):
        return element.attributes.get("alt", "")
    return None
