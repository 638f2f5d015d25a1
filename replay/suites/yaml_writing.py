"""YAML as a person would write it, which `yaml_document` reads back unchanged."""

import json
import math
import re
import uuid
from itertools import pairwise

import yaml

from replay.cassette.records import Json
from replay.suites.yaml_document import plain_value
from replay.text.terminal import one_line

_LONGEST_ONE_LINER = 100
_WIDTH = 120


class Noted(dict[str, Json]):
    """An item of a list, written in brackets and with a comment."""

    def __init__(self, fields: dict[str, Json], note: str) -> None:
        super().__init__(fields)
        self.note = note


class _Dumper(yaml.SafeDumper):
    in_brackets = False

    def ignore_aliases(self, data: Json) -> bool:
        return True

    def represent_data(self, data: Json) -> yaml.Node:
        node = super().represent_data(data)
        if isinstance(node, yaml.CollectionNode):
            node.flow_style = self.in_brackets or _fits_one_line(data)
        elif isinstance(node, yaml.ScalarNode) and isinstance(data, str) and plain_value(data) != data:
            node.style = "'"  # such as `1e3`, which only YAML 1.2 takes for a number
        if isinstance(node, yaml.ScalarNode) and isinstance(data, str) and not data.isprintable():
            node.style = '"'
        return node


class _FlowDumper(_Dumper):
    in_brackets = True


def _fits_one_line(data: Json) -> bool:
    return not _lists_objects(data) and len(json.dumps(data)) <= _LONGEST_ONE_LINER


def _lists_objects(data: Json) -> bool:
    if isinstance(data, dict):
        return any(map(_lists_objects, data.values()))
    return isinstance(data, list) and any(isinstance(item, dict) for item in data)


def yaml_text(data: Json) -> str:
    noted: list[Noted] = []
    mark = uuid.uuid4().hex

    def marked(value: Json) -> Json:
        if isinstance(value, Noted):
            noted.append(value)
            return {mark: len(noted) - 1}
        if isinstance(value, dict):
            return {key: marked(item) for key, item in value.items()}
        return list(map(marked, value)) if isinstance(value, list) else value

    text = _dumped(marked(data), _WIDTH)
    spots = list(re.finditer(rf"(?m)^( *)- \{{'?{mark}'?: \d+\}}\n", text))
    # Neighbours with one note share it, as a heading.
    follows = [
        False,
        *(
            a.end() == b.start() and x.note == y.note
            for (a, x), (b, y) in pairwise(zip(spots, noted, strict=True))
        ),
        False,
    ]
    for at in reversed(range(len(spots))):
        item = _item(noted[at], spots[at][1], follows[at], not follows[at + 1])
        text = f"{text[: spots[at].start()]}{item}\n{text[spots[at].end() :]}"
    return text


def in_brackets(value: Json) -> str:
    return _dumped([value], math.inf, _FlowDumper).rstrip()[1:-1]


def _item(item: Noted, indent: str, is_noted_above: bool, is_alone: bool) -> str:
    lines = [f"{indent}-"]
    for piece in _pieces(dict(item), _WIDTH - len(indent) - 4):
        if len(lines[-1]) + len(piece) >= _WIDTH and lines != [f"{indent}-"]:
            lines.append(f"{indent}   ")
        lines[-1] += f" {piece}"
    comment = f"# {one_line(item.note)}"
    if is_noted_above:
        return "\n".join(lines)
    if is_alone and len(lines[-1]) + len(comment) + 2 <= _WIDTH:
        return "\n".join(lines) + f"  {comment}"
    return "\n".join([indent + comment, *lines])


def _pieces(value: Json, width: int) -> list[str]:
    """In brackets, cut where a line may break. What is short stays whole."""
    whole = in_brackets(value)
    if len(whole) <= width // 5 or not isinstance(value, dict | list):
        return [whole]
    pieces: list[str] = []
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        first, *rest = _pieces(item, width)
        label = _dumped({key: 0}, math.inf, _FlowDumper).rstrip()[1:-2] if isinstance(value, dict) else ""
        pieces += [label + first, *rest]
        pieces[-1] += ","
    pieces[0] = whole[0] + pieces[0]
    pieces[-1] = pieces[-1][:-1] + whole[-1]
    return pieces


def _dumped(data: Json, width: float, dumper: type[_Dumper] = _Dumper) -> str:
    return yaml.dump(data, Dumper=dumper, sort_keys=False, allow_unicode=True, width=width)
