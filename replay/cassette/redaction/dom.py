"""Walking the text and the fields of a DOM change, to redact them."""

from collections.abc import Callable
from typing import Any

import msgspec

from replay.cassette.dom_changes import ELEMENT, INSERT, TEXT

Attributes = dict[str, str]
State = dict[str, Any]
_CODE = frozenset({"script", "style", "svg style", "svg script"})


def edit_changes(
    packed: msgspec.Raw,
    texts: Callable[[list[str], list[bool]], list[str]],
    element: Callable[[int, Attributes, State], None],
) -> msgspec.Raw:
    """`texts` gets the text nodes in order, and which of them are code. `element` edits in place."""
    changes = msgspec.msgpack.decode(packed)
    places: list[tuple[list[Any], int]] = []
    code: list[bool] = []
    for change in changes:
        if change[0] == TEXT:
            places.append((change, 2))
            code.append(False)
        elif change[0] == ELEMENT:
            element(change[1], change[2] or {}, change[3] if len(change) > 3 else {})
        elif change[0] == INSERT:
            first, nodes = change[3:5]
            code_until = -1
            for index, node in enumerate(nodes):
                if type(node) is str:
                    places.append((nodes, index))
                    code.append(index <= code_until)
                    continue
                if node[0] in _CODE:
                    code_until = index + node[1]
                if len(node) > 2:
                    element(first + index, node[2] or {}, node[3] if len(node) > 3 else {})
    for (holder, index), text in zip(
        places, texts([holder[index] for holder, index in places], code), strict=True
    ):
        holder[index] = text
    return msgspec.Raw(msgspec.msgpack.encode(changes))
