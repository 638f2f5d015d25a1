"""Adding items to a list in a YAML file, and leaving its comments and layout as they are."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import yaml

from replay.cassette.records import Json
from replay.suites.yaml_writing import Noted, in_brackets, yaml_text
from replay.trial.values import ValuePath, value_at


@dataclass
class _Span:
    """Where a value stands. Its children are in written order, so a mapping's keys and values take turns."""

    event: yaml.Event
    start: int
    end: int
    column: int
    children: "list[_Span]" = field(default_factory=list)

    @property
    def in_brackets(self) -> bool:
        return bool(getattr(self.event, "flow_style", False))

    @property
    def anchor(self) -> str | None:
        return getattr(self.event, "anchor", None)

    def child(self, key: str | int) -> "_Span | None":
        if isinstance(key, int):
            return self.children[key]
        pairs = zip(self.children[::2], self.children[1::2], strict=True)
        return next((value for name, value in pairs if getattr(name.event, "value", None) == key), None)

    def walk(self) -> "Iterator[_Span]":
        yield self
        for child in self.children:
            yield from child.walk()


def appended(text: str, data: Json, path: ValuePath, items: Sequence[Json]) -> str:
    """`data` is what the text says. The list is made if there is none."""
    text = _unshared(text, data, path)
    holder = _along(_spans(text), path[:-1])[-1]
    if not (listed := holder.child(path[-1])):
        inherited = value_at(data, path[:-1]).get(path[-1], [])  # by `<<`
        if holder.in_brackets:
            return _in_brackets(text, holder, f"{path[-1]}: {in_brackets([*inherited, *map(_plain, items)])}")
        # The suite's own fields go before its last one, which is mostly its cases.
        last_key = holder.children[-2]
        at = text.rfind("\n", 0, last_key.start) + 1 if len(path) == 1 else _end_of_line(text, holder.end)
        return _inserted(text, at, f"{path[-1]}:\n{_lines([*inherited, *items])}", last_key.column)
    if listed.in_brackets:
        return _in_brackets(text, listed, in_brackets(list(map(_plain, items)))[1:-1])
    first = listed.children[0]
    dash = text.rindex("-", 0, first.start)
    while text[(line := text.rfind("\n", 0, dash) + 1) : dash].strip():  # that one was in a comment
        dash = text.rindex("-", 0, dash)
    return _inserted(text, _end_of_line(text, listed.end), _lines(items), dash - line)


def _lines(items: Sequence[Json]) -> str:
    return "".join(
        yaml_text([item]) if isinstance(item, Noted) else f"- {in_brackets(item)}\n" for item in items
    )


def _plain(item: Json) -> Json:
    return dict(item) if isinstance(item, dict) else item


def _unshared(text: str, data: Json, path: ValuePath) -> str:
    """An alias on the way, or of something on the way, is written out. Else the items would be added there too."""
    while True:
        root = _spans(text)
        way = _along(root, path)
        if isinstance(way[-1].event, yaml.AliasEvent):
            aliases = [way[-1]]
        else:
            names = {span.anchor: span for span in way if span.anchor}
            aliases = [
                each
                for each in root.walk()
                if isinstance(each.event, yaml.AliasEvent) and each.anchor in names
            ]
        if not aliases:
            return text
        alias = aliases[-1]
        at = len(way) - 1 if alias is way[-1] else way.index(names[alias.anchor or ""])
        text = text[: alias.start] + in_brackets(value_at(data, path[:at])) + text[alias.end :]


def _along(root: _Span, path: ValuePath) -> list[_Span]:
    """As far as it is written out."""
    way = [root]
    for key in path:
        if not way[-1].children or not (child := way[-1].child(key)):
            break
        way.append(child)
    return way


def _spans(text: str) -> _Span:
    """The Python parser counts characters, where libyaml may count bytes."""
    top = _Span(yaml.Event(), 0, 0, 0)
    opened = [top]
    for event in yaml.parse(text, yaml.SafeLoader):
        assert event.start_mark and event.end_mark
        if isinstance(event, yaml.CollectionEndEvent):
            closed = opened.pop()
            closed.end = event.end_mark.index if closed.in_brackets else closed.children[-1].end
        elif isinstance(event, yaml.NodeEvent):
            span = _Span(event, event.start_mark.index, event.end_mark.index, event.start_mark.column)
            opened[-1].children.append(span)
            opened += [span] * isinstance(event, yaml.CollectionStartEvent)
    return top.children[0]


def _in_brackets(text: str, span: _Span, more: str) -> str:
    at = span.children[-1].end if span.children else span.end - 1
    return f"{text[:at]}{', ' * bool(span.children)}{more}{text[at:]}"


def _end_of_line(text: str, at: int) -> int:
    """A block of text ends after its own line break."""
    return at if text[at - 1] == "\n" else text.find("\n", at) + 1 or len(text)


def _inserted(text: str, at: int, lines: str, indent: int) -> str:
    before = text[:at] + "\n" * (at > 0 and text[at - 1] != "\n")
    return before + textwrap.indent(lines, " " * indent) + text[at:]
