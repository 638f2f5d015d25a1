"""Changes to what the page shows. They keep every node's id, so that later records still fit the tree."""

import math
from collections.abc import Callable, Collection
from typing import Any

import msgspec
from msgspec.structs import replace

from replay.cassette.dom_changes import DOCUMENT, ELEMENT, HIDE, INSERT, TEXT
from replay.cassette.records import DomChanged, Navigated
from replay.mutation.edits.edit import TICK, Edit
from replay.mutation.edits.swap import Swap
from replay.trial.dom.tree import Element, Text

# Is given a text and, unless it is one node's new content, the kind of place in which it stands.
_Change = Callable[[str, tuple[str, ...] | None], str]
_STRUCTURE = frozenset({"id", "class", "style", "type", "name", "for", "role", "src", "d", "transform"})
_FIRST_NODE = 1 << 30


def rewrite(edit: Edit, swap: Swap, change: Callable[[str], str], since: float) -> None:
    """A text that stood in the same kind of place before `since` is the site's own, such as a menu's, and stays."""
    known: set[tuple[str, tuple[str, ...] | None]] = set()

    def note(text: str, place: tuple[str, ...] | None) -> str:
        known.add((text, place))
        return text

    def changed(text: str, place: tuple[str, ...] | None) -> str:
        return text if place and (text, place) in known else change(text)

    def rewritten(record: DomChanged) -> DomChanged:
        if not swap.may_be_in(bytes(record.changes)):
            return record
        changes = msgspec.msgpack.decode(record.changes)
        _each_text(changes, note if record.at < since else changed)
        return record if record.at < since else replace(record, changes=_packed(changes))

    edit.change(DomChanged, rewritten)


def rewrite_split_values(edit: Edit, swap: Swap) -> None:
    """On the last page, where a word with a node of its own is known by its neighbours."""
    nodes = edit.original.texts
    changed = swap.across([node.data for node in nodes])
    _at_the_end(edit, [[TEXT, nodes[at].id, text] for at, text in changed.items()])


def leave_out(edit: Edit, values: Collection[str], since: float) -> None:
    """The page never comes to show these."""
    for value in sorted(values):
        swap = Swap(value, "")
        rewrite(edit, swap, swap.in_prose, since)


def _each_text(changes: list[Any], change: _Change) -> None:
    def in_element(name: str, attributes: dict[str, str], state: dict[str, Any]) -> None:
        for key in attributes.keys() - _STRUCTURE:
            attributes[key] = change(attributes[key], (name, attributes.get("class", ""), key))
        if isinstance(state.get("value"), str):
            state["value"] = change(state["value"], None)

    for each in changes:
        if each[0] == TEXT:
            each[2] = change(each[2], None)
        elif each[0] == ELEMENT:
            in_element("", each[2], each[3])
        elif each[0] == INSERT:
            place, entries = None, each[4]
            for at, entry in enumerate(entries):
                if isinstance(entry, str):
                    entries[at] = change(entry, place)
                else:
                    attributes = entry[2] if entry[2:] else {}
                    place = (entry[0], attributes.get("class", ""))
                    in_element(entry[0], attributes, entry[3] if entry[3:] else {})


def hold(edit: Edit, frame: str, nodes: Collection[int], since: float) -> None:
    """These elements keep their attributes and their state, until the frame has another document."""
    snapshots = (each for each in edit.of_kind(DomChanged) if each.snapshot and each.frame == frame)
    until = next((each.at for each in snapshots if each.at > since), math.inf)

    def held(record: DomChanged) -> DomChanged:
        if record.frame != frame or not since <= record.at < until:
            return record
        changes = msgspec.msgpack.decode(record.changes)
        kept = [each for each in changes if not (each[0] == ELEMENT and each[1] in nodes)]
        return replace(record, changes=_packed(kept))

    edit.change(DomChanged, held)


def freeze(edit: Edit, since: float) -> None:
    edit.keep(lambda record: not isinstance(record, DomChanged) or record.at < since)


def load(edit: Edit, at: float, tab: str, url: str, text: str) -> None:
    """A page that holds nothing but `text`."""
    changes = [[INSERT, DOCUMENT, 0, DOCUMENT + 1, [["html", 1], ["body", 1], ["h1", 1], text]]]
    number = edit.next_number(DomChanged)
    snapshot = DomChanged(number=number, tab=tab, frame=tab, changes=_packed(changes), snapshot=True)
    edit.add(at, Navigated(tab=tab, frame=tab, url=url), snapshot)


def remove_at_the_end(edit: Edit, text: str) -> None:
    _at_the_end(edit, [[TEXT, node.id, ""] for node in edit.original.texts if node.data.strip() == text])


def repeat_row_at_the_end(edit: Edit, values: Collection[str], change: Callable[[str], str]) -> None:
    """The row of a list or a table that shows one of `values`, if there is one."""
    page = edit.original.trial.page()
    shown = (node for node in edit.original.texts if any(value in node.data for value in values))
    around = (each for node in shown for each in page.document().ancestors(node)) if page else ()
    if row := next(filter(_is_a_row, around), None):
        nodes = [row, *row.descendants()]
        entries = [
            change(node.data)
            if isinstance(node, Text)
            else [node.kind, len(node.children), node.attributes, node.state]
            for node in nodes
        ]
        hidden = [
            at for at, node in enumerate(nodes, _FIRST_NODE) if isinstance(node, Element) and not node.visible
        ]
        _at_the_end(edit, [[INSERT, row.parent_id, row.id, _FIRST_NODE, entries], [HIDE, hidden]])


def _is_a_row(element: Element) -> bool:
    return element.visible and (
        element.kind in ("li", "tr") or element.attribute("role") in ("row", "listitem")
    )


def _at_the_end(edit: Edit, changes: list[Any]) -> None:
    if changes and (page := edit.original.trial.page()):
        number, packed = edit.next_number(DomChanged), _packed(changes)
        last = max(each.at for each in edit.of_kind(DomChanged) if each.at <= edit.original.end)
        record = DomChanged(number=number, tab=page.tab, frame=page.tab, changes=packed)
        edit.add(last - TICK + 1e-9, record)


def _packed(changes: list[Any]) -> msgspec.Raw:
    return msgspec.Raw(msgspec.msgpack.encode(changes))
