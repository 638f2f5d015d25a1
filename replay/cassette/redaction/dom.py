"""Walking the text and the fields of a DOM change, to redact them."""

from collections.abc import Callable
from typing import Any

import msgspec

from replay.cassette.dom_changes import ELEMENT, INSERT, TEXT

Attributes = dict[str, str]
State = dict[str, Any]


def edit_changes(
    packed: msgspec.Raw, text: Callable[[str], str], element: Callable[[int, Attributes, State], None]
) -> msgspec.Raw:
    """Replace each text node by `text` of it, and let `element` edit attributes and state in place."""
    changes = msgspec.msgpack.decode(packed)
    for change in changes:
        if change[0] == TEXT:
            change[2] = text(change[2])
        elif change[0] == ELEMENT:
            element(change[1], change[2] or {}, change[3] if len(change) > 3 else {})
        elif change[0] == INSERT:
            first, nodes = change[3:5]
            for index, node in enumerate(nodes):
                if type(node) is str:
                    nodes[index] = text(node)
                elif len(node) > 2:
                    element(first + index, node[2] or {}, node[3] if len(node) > 3 else {})
    return msgspec.Raw(msgspec.msgpack.encode(changes))
