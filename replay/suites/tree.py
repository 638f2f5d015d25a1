"""Plain values with the line of each, and their limits."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from replay.cassette.records import Json
from replay.checks.strict_model import FieldPath
from replay.suites.errors import SuiteError

MOST_CHARACTERS = 10_000_000
MOST_VALUES = 1_000_000  # with aliases expanded
MOST_DEPTH = 64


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
