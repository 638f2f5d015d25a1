"""A YAML or JSON file as plain values, with the line of each."""

import json
import math
import re
from dataclasses import dataclass, field
from pathlib import Path

from replay.cassette.records import Json
from replay.checks.strict_model import FieldPath
from replay.input_files import read_text
from replay.suites.errors import SuiteError
from replay.terminal_text import well_formed

MOST_CHARACTERS = 10_000_000
_MOST_MEGABYTES = 40  # a character takes up to four bytes
MOST_VALUES = 1_000_000  # with aliases expanded
MOST_DEPTH = 64

_JSON_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[\[\]{}\n]|[^\s\[\]{},:]+')


@dataclass(slots=True)
class Node:
    value: Json
    line: int
    children: "dict[str | int, Node]" = field(default_factory=dict)
    size: int = 1
    height: int = 0
    characters: int = 0  # of the keys and text within it

    def line_of(self, path: FieldPath) -> int:
        """The line of the value at `path`, or of the closest one that holds it."""
        child = self.children.get(path[0]) if path else None
        return child.line_of(path[1:]) if child else self.line


class TreeBuilder:
    """Takes a parser's events, and refuses what no suite needs: duplicate keys, bombs, deep nesting."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.root: Node | None = None
        self._open: list[Node] = []
        self._keys: list[Node | None] = []

    @property
    def wants_key(self) -> bool:
        return bool(self._open) and isinstance(self._open[-1].value, dict) and self._keys[-1] is None

    def open(self, container: Json, line: int) -> None:
        self._check_depth(1, line)
        self._open.append(Node(container, line, height=1))
        self._keys.append(None)

    def close(self) -> Node:
        self._keys.pop()
        return self._open.pop()

    def add(self, node: Node) -> None:
        self._check_depth(node.height, node.line)
        if isinstance(node.value, float) and not math.isfinite(node.value):
            raise SuiteError(
                self.file, node.line, "a number must be finite (if this is text, put it in quotes)"
            )
        if not self._open:
            self.root = node
        elif self.wants_key:
            if not isinstance(node.value, str):
                raise SuiteError(self.file, node.line, "a key must be text")
            self._keys[-1] = node
        else:
            self._attach(self._open[-1], self._keys[-1], node)
            self._keys[-1] = None

    def _attach(self, parent: Node, key: Node | None, node: Node) -> None:
        parent.size += node.size
        parent.height = max(parent.height, node.height + 1)
        if parent.size > MOST_VALUES:
            raise SuiteError(self.file, node.line, f"it expands to more than {MOST_VALUES:,} values")
        parent.characters += node.characters + sum(
            len(each.value) for each in (key, node) if each and isinstance(each.value, str)
        )
        if parent.characters > MOST_CHARACTERS:
            raise SuiteError(self.file, node.line, f"it expands to more than {MOST_CHARACTERS:,} characters")
        if key is None:
            parent.children[len(parent.value)] = node
            parent.value.append(node.value)
        elif earlier := parent.children.get(key.value):
            raise SuiteError(
                self.file, key.line, f"duplicate key {key.value!r} (first on line {earlier.line})"
            )
        else:
            parent.children[key.value] = Node(node.value, key.line, node.children)
            parent.value[key.value] = node.value

    def _check_depth(self, more: int, line: int) -> None:
        if len(self._open) + more > MOST_DEPTH:
            raise SuiteError(self.file, line, f"it is nested more than {MOST_DEPTH} levels deep")


def read_document(file: Path) -> Node:
    return parse_document(read_suite_text(file), file)


def read_suite_text(file: Path) -> str:
    return read_text(file, "a suite", _MOST_MEGABYTES)


def parse_document(text: str, file: Path) -> Node:
    if len(text) > MOST_CHARACTERS:
        raise SuiteError(file, None, f"a suite may have up to {MOST_CHARACTERS:,} characters")
    if text.startswith("```"):
        raise SuiteError(file, 1, "remove the Markdown fence (```) around the suite")
    builder = TreeBuilder(file)
    if file.suffix.lower() == ".json" and text.strip():
        _parse_json(text, builder)
    else:
        from replay.suites.yaml_document import parse_yaml

        parse_yaml(text, builder)
    if builder.root is None or builder.root.value is None:
        raise SuiteError(file, None, "it is empty")
    return builder.root


def _parse_json(text: str, builder: TreeBuilder) -> None:
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        raise _json_error(builder.file, error) from None
    except ValueError:
        raise SuiteError(builder.file, None, "a number in it has too many digits") from None
    except RecursionError:
        pass  # the builder names the line
    # The text is valid, so its tokens are enough to find lines and duplicate keys.
    line = 1
    for token in _JSON_TOKEN.findall(text):
        if token == "\n":
            line += 1
        elif token in "[{":
            builder.open([] if token == "[" else {}, line)
        elif token in "]}":
            builder.add(builder.close())
        else:
            value = json.loads(token)
            builder.add(Node(well_formed(value) if isinstance(value, str) else value, line))


def _json_error(file: Path, error: json.JSONDecodeError) -> SuiteError:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if before.endswith(",") and rest.startswith(("]", "}")):
        return SuiteError(file, before.count("\n") + 1, "JSON allows no trailing comma")
    if rest.startswith(("//", "/*", "#")):
        return SuiteError(file, error.lineno, "JSON allows no comments")
    return SuiteError(file, error.lineno, f"invalid JSON at column {error.colno}: {error.msg}")
