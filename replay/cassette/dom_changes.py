"""The payload of a `DomChanged` record: a list of changes, each a list that starts with its kind.

    [INSERT, parent, after, first, nodes]   `after` is the previous sibling, or 0 for none
    [REMOVE, node]
    [TEXT, node, text]
    [ELEMENT, node, attributes, state]      replaces both
    [HIDE, nodes] and [SHOW, nodes]         an element is visible until it is hidden
    [FRAME, node, frame]                    the id of the frame that an `<iframe>` holds

`nodes` is a forest in document order, flat so that depth costs nothing. Its entries take the ids
`first`, `first + 1`, and so on; the document is node 1. An entry is a string for a text node, or
`[name, child count, attributes, state]` with the last one or two left out when empty. Comments
and the content of a `<template>` are not kept. A name is an HTML element's local name,
`svg NAME`, `math NAME`, `other NAME`, or `#shadow-root`, the first child of its host.

`state` holds what attributes do not show, with false flags left out: `value` (of an input or an
option, only where it is not its attribute), `checked`, `selected`, `indeterminate`, `disabled` (of
an option or its group); `password` once a field has been one, or is masked;
the `label` of one that has text; `closed` on the host of a closed shadow
root; `css`, the rules of a `<style>` or `<link>` that a script changed.
The document's own state is set with ELEMENT: `quirks`, and
`sheets`, the rules of each constructed stylesheet. It and shadow roots list theirs in `adopted`,
as indexes into `sheets`.

Ids are not used twice in a document, even by a later snapshot, so a late FRAME does no harm.
"""

INSERT, REMOVE, TEXT, ELEMENT, HIDE, SHOW, FRAME = range(7)
DOCUMENT = 1
SHADOW_ROOT = "#shadow-root"
