"""One frame's document, rebuilt by applying changes in the format of `dom_changes`."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from replay.cassette.dom_changes import (
    DOCUMENT,
    ELEMENT,
    FRAME,
    HIDE,
    INSERT,
    REMOVE,
    SHADOW_ROOT,
    SHOW,
    TEXT,
)

_EMPTY: dict[str, Any] = {}  # shared by most elements, and replaced rather than changed


# Nodes know their parents by id only. Without cycles, a page is freed with no work for the garbage collector.


class Text(msgspec.Struct, eq=False, gc=False):
    id: int
    data: str
    parent_id: int


class Element(msgspec.Struct, eq=False, gc=False):
    """An element, or the root of a tree: `#document` or `#shadow-root`."""

    id: int
    kind: str  # the name with its namespace, such as `div` or `svg path`
    parent_id: int  # 0 for a root
    children: "list[Element | Text]"
    attributes: dict[str, str]
    state: dict[str, Any]
    visible: bool = True
    shadow_root: "Element | None" = None

    def __repr__(self) -> str:
        return f"<{self.name} {self.attributes} node {self.id}>"

    @property
    def name(self) -> str:
        return self.kind.rpartition(" ")[2]

    @property
    def is_html(self) -> bool:
        return " " not in self.kind

    def attribute(self, name: str) -> str | None:
        """As `getAttribute`."""
        return self.attributes.get(name.lower() if self.is_html else name)

    @property
    def text(self) -> str:
        """As `textContent`."""
        return "".join([node.data for node in self.descendants() if isinstance(node, Text)])

    @property
    def value(self) -> str | None:
        """The live value of a form control. None for other elements."""
        if self.kind not in ("input", "textarea", "select", "option", "output", "button"):
            return None
        default = self.text if self.kind == "output" else self.attributes.get("value", "")
        return str(self.state.get("value", default))

    @property
    def checked(self) -> bool:
        """Whether a checkbox or a radio button is checked now, or an option selected."""
        return "checked" in self.state or "selected" in self.state

    @property
    def child_elements(self) -> "list[Element]":
        return [child for child in self.children if isinstance(child, Element)]

    def descendants(self) -> "list[Element | Text]":
        """In document order, without entering shadow roots."""
        found = []
        pending = self.children[::-1]
        while pending:
            node = pending.pop()
            found.append(node)
            if type(node) is Element:
                pending += node.children[::-1]
        return found

    def elements(self) -> "list[Element]":
        return [node for node in self.descendants() if type(node) is Element]


@contextmanager
def collector_paused() -> Iterator[None]:
    """Collections during a rebuild free nothing, and made it several times slower."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Document:
    def __init__(self) -> None:
        self.root = Element(DOCUMENT, "#document", 0, [], _EMPTY, _EMPTY)
        self.frames: dict[int, str] = {}  # the frame that each `<iframe>` holds, by node id
        self._nodes: dict[int, Any] = {DOCUMENT: self.root}

    def __contains__(self, node: int) -> bool:
        """Whether the node has been in the document since its snapshot."""
        return node in self._nodes

    @property
    def quirks(self) -> bool:
        return "quirks" in self.root.state

    def ancestors(self, node: Element | Text) -> Iterator[Element]:
        """Nearest first, as far as the document or the shadow root."""
        while node.parent_id:
            node = parent = self._nodes[node.parent_id]
            yield parent

    def apply(self, changes: list[list[Any]]) -> None:
        """Raises LookupError or ValueError if the changes do not fit this tree."""
        nodes = self._nodes
        for kind, subject, *details in changes:
            if kind == INSERT:
                self._insert(nodes[subject], *details)
            elif kind == REMOVE:
                node = nodes[subject]
                nodes[node.parent_id].children.remove(node)
            elif kind == TEXT:
                (nodes[subject].data,) = details
            elif kind == ELEMENT:
                nodes[subject].attributes, nodes[subject].state = details
            elif kind in (HIDE, SHOW):
                for number in subject:
                    nodes[number].visible = kind == SHOW
            elif kind == FRAME:
                (self.frames[subject],) = details
            else:
                raise ValueError(f"unknown kind of change {kind}")

    def _insert(self, into: Element, after: int, first: int, entries: list[Any]) -> None:
        # Grading spends most of its time in this loop, hence the locals and positional arguments.
        nodes = self._nodes
        forest: list[Element | Text] = []
        parent, siblings, missing = into, forest, len(entries) + 1
        unfinished = []
        for number, entry in enumerate(entries, first):
            missing -= 1
            if type(entry) is str:
                nodes[number] = text = Text(number, entry, parent.id)
                siblings.append(text)
            else:
                children: list[Element | Text] = []
                size = len(entry)
                nodes[number] = element = Element(
                    number,
                    entry[0],
                    parent.id,
                    children,
                    entry[2] if size > 2 else _EMPTY,
                    entry[3] if size > 3 else _EMPTY,
                )
                if entry[0] == SHADOW_ROOT:
                    parent.shadow_root, element.parent_id = element, 0
                else:
                    siblings.append(element)
                if entry[1]:
                    if missing:
                        unfinished.append((parent, siblings, missing))
                    parent, siblings, missing = element, children, entry[1]
            if not missing:
                parent, siblings, missing = unfinished.pop()

        position = len(into.children) if after else 0
        if after and into.children[-1].id != after:
            position = into.children.index(nodes[after]) + 1
        into.children[position:position] = forest
