"""YAML with the values of version 1.2, in which `no`, `10:30` and `2027-04-12` are text.

libyaml only parses: its own values follow version 1.1.
"""

import re
from dataclasses import replace

import yaml

from replay.cassette.records import Json
from replay.suites.errors import SuiteError
from replay.suites.tree import Node, TreeBuilder

_WORDS: dict[str, Json] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(
    r"(?P<decimal>[-+]?[0-9]{1,300})|(?P<prefixed>0o[0-7]{1,300}|0x[0-9a-fA-F]{1,200})"
    r"|[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?"
)
_TEXT_TAG = "tag:yaml.org,2002:str"


def parse_yaml(text: str, builder: TreeBuilder) -> None:
    try:
        _build(text, builder)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        problem = " ".join(filter(None, [error.problem, error.context]))
        if mark and text[mark.index : mark.index + 1] == "\t":
            problem = "indent with spaces, not tabs"
        elif mark and "\xa0" in "".join(text.split("\n")[max(mark.line - 1, 0) : mark.line + 1]):
            problem += "; there is a no-break space on this line or the one above"
        raise SuiteError(builder.file, mark.line + 1 if mark else None, f"invalid YAML: {problem}") from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise SuiteError(builder.file, line, f"invalid YAML: {error.reason}") from None


def _build(text: str, builder: TreeBuilder) -> None:
    anchors: dict[str | None, Node] = {}
    open_anchors: list[str | None] = []
    has_merge_key: list[bool] = []  # of each open collection; in quotes, `<<` is a name like any other
    for event in yaml.parse(text, yaml.CSafeLoader):
        line = event.start_mark.line + 1 if event.start_mark else 1
        if getattr(event, "tag", None) not in (None, _TEXT_TAG):
            raise SuiteError(
                builder.file, line, "YAML tags are not supported; put text that starts with ! in quotes"
            )
        if isinstance(event, yaml.ScalarEvent):
            is_text = event.style or event.tag or builder.wants_key
            if event.value == "<<" and builder.wants_key and not event.style:
                has_merge_key[-1] = True
            anchors[event.anchor] = node = Node(event.value if is_text else plain_value(event.value), line)
        elif isinstance(event, yaml.CollectionStartEvent):
            builder.open({} if isinstance(event, yaml.MappingStartEvent) else [], line)
            open_anchors.append(event.anchor)
            has_merge_key.append(False)
            continue
        elif isinstance(event, yaml.CollectionEndEvent):
            node = _merged(builder.close(), builder) if has_merge_key.pop() else builder.close()
            anchors[open_anchors.pop()] = node
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise SuiteError(builder.file, line, f"*{event.anchor} refers to no finished anchor above it")
            node = replace(anchors[event.anchor], line=line)
        else:
            continue
        if builder.root is None:
            builder.add(node)
        elif node.value is not None:
            raise SuiteError(
                builder.file, line, "a suite is one YAML document; remove the `---` above this line"
            )


def plain_value(text: str) -> Json:
    if not (number := _NUMBER.fullmatch(text)):
        return _WORDS.get(text, text)
    return int(text) if number["decimal"] else int(text, 0) if number["prefixed"] else float(text)


def _merged(node: Node, builder: TreeBuilder) -> Node:
    """Apply a merge key, `<<: *defaults`."""
    if merge := node.children.pop("<<", None):
        del node.value["<<"]
        for source in merge.children.values() if isinstance(merge.value, list) else [merge]:
            if not isinstance(source.value, dict):
                raise SuiteError(builder.file, merge.line, "`<<` takes an object, or a list of objects")
            node.value, node.children = source.value | node.value, source.children | node.children
    return node
