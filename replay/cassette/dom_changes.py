"""The payload of a `DomChanged` record: a list of changes, each a list that starts with its kind.

    [INSERT, parent, after, first, nodes]   `after` is the previous sibling, or 0 for none
    [REMOVE, node]
    [TEXT, node, text]
    [ELEMENT, node, attributes, state]      replaces both
    [HIDE, nodes] and [SHOW, nodes]         an element is visible until it is hidden

`nodes` is a forest in document order, flat so that depth costs nothing. Its entries take the ids
`first`, `first + 1`, and so on; the document is node 1. An entry is a string for a text node, or
`[name, child count, attributes, state]` with the last one or two left out when empty. Comments
and the content of a `<template>` are not kept. A name is an HTML element's local name,
`svg NAME`, `math NAME`, `other NAME`, or `#shadow-root`, the first child of its host.

`state` holds what attributes do not show: `value`, `checked`, `selected`, `indeterminate`;
`password` once a field has been one; `css`, the rules of a sheet that a script built; `frame`,
the id of the frame that an `<iframe>` holds. The document's own state is set with ELEMENT.
"""

INSERT, REMOVE, TEXT, ELEMENT, HIDE, SHOW = range(6)
DOCUMENT = 1
SHADOW_ROOT = "#shadow-root"
