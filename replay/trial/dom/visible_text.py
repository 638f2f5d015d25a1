"""What a person would read on a page: a line for each block, with the state of its fields."""

from collections.abc import Mapping

from replay.trial.dom.tree import Element, Text

_INLINE = frozenset({
    "a", "abbr", "b", "bdi", "bdo", "cite", "code", "data", "del", "dfn", "em", "font", "i", "ins",
    "kbd", "mark", "output", "q", "s", "samp", "slot", "small", "span", "strong", "sub", "sup", "time", "u",
    "var", "wbr", "svg tspan",
})  # fmt: skip
_SPACED = frozenset({"td", "th", "button", "label", "input", "select", "textarea", "img"})
_EDGES = dict.fromkeys(_INLINE, "") | dict.fromkeys(_SPACED, " ")
_WITH_ALTERNATIVE_TEXT = frozenset({"img", "iframe", "canvas", "video", "audio", "noscript"})
# These may show something other than their children.
_UNUSUAL = _WITH_ALTERNATIVE_TEXT | {"select", "input", "textarea", "slot", "details"}

_Hosts = tuple[Element, ...]  # the shadow hosts around the nodes that follow, innermost last
_Step = Element | Text | _Hosts | str  # or text that is ready


def visible_text(root: Element, frame_roots: Mapping[Element, Element]) -> str:
    pieces = []
    pending: list[_Step] = [root]
    hosts: _Hosts = ()
    while pending:
        step = pending.pop()
        if type(step) is Element:
            if step.visible and (edge := _EDGES.get(step.kind, "\n")):
                pieces.append(edge)
                pending.append(edge)
            if step.visible and step in frame_roots:
                pending += [hosts, frame_roots[step], ()]
            elif step.kind in _UNUSUAL or step.shadow_root:
                pending += reversed(_content(step, hosts))
            elif step.children:
                pending += reversed(step.children if step.visible else _elements_among(step.children))
        elif type(step) is Text:
            pieces.append(step.data.replace("\n", " "))
        elif type(step) is str:
            pieces.append(step)
        elif type(step) is tuple:
            hosts = step
    lines = (" ".join(line.split()) for line in "".join(pieces).split("\n") if line)
    return "\n".join(filter(None, lines))


def _content(element: Element, hosts: _Hosts) -> list[_Step]:
    if (label := _label(element)) is not None:
        return [label] if element.visible else []
    nodes, within = element.children, hosts
    if element.shadow_root:
        nodes, within = element.shadow_root.children, (*hosts, element)
    elif element.kind == "slot" and hosts and (assigned := _assigned(element, hosts[-1])):
        nodes, within = assigned, hosts[:-1]
    shows_text = element.visible and not (element.kind == "details" and "open" not in element.attributes)
    return [within, *(nodes if shows_text else _elements_among(nodes)), hosts]


def _elements_among(nodes: list[Element | Text]) -> list[Element]:
    """A hidden element is still entered: `visibility: visible` can show what is inside it."""
    return [node for node in nodes if type(node) is Element]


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
    if element.kind in _WITH_ALTERNATIVE_TEXT:
        return element.attributes.get("alt", "")
    return None
