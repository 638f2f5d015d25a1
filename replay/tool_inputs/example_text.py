"""A short, fixed text that a regular expression matches."""

import re
import string
from re import _parser  # type: ignore[attr-defined]  # the standard library's only parser of patterns
from typing import Any

_ALPHABET = string.ascii_lowercase + "1234567890" + string.ascii_uppercase + " _-." + string.punctuation
_CATEGORIES = {
    "DIGIT": r"\d",
    "WORD": r"\w",
    "SPACE": r"\s",
    "NOT_DIGIT": r"\D",
    "NOT_WORD": r"\W",
    "NOT_SPACE": r"\S",
}
_LONGEST = 10_000


def text_matching(pattern: str, min_length: int = 0) -> str | None:
    """None if the pattern is beyond this. Look-arounds are ignored, so check the result."""
    try:
        tree = _parser.parse(re.sub(r"\(\?<(?=\w)", "(?P<", pattern))
        texts = (_Writer(extra).write(tree) for extra in (0, 1, min_length // 2, min_length))
        return next((text for text in texts if len(text) >= min_length), None)
    except (re.error, ValueError, RecursionError, OverflowError, StopIteration):
        return None


class _Writer:
    def __init__(self, extra: int) -> None:
        self._extra = extra  # repeats to add, where they are allowed
        self._groups: dict[int, str] = {}

    def write(self, tree: Any) -> str:
        nodes = [(str(operation), value) for operation, value in tree]
        literals = [position for position, (operation, _) in enumerate(nodes) if operation == "LITERAL"]
        between = range(literals[0], literals[-1]) if literals else ()
        return "".join(self._node(*node, inner=position in between) for position, node in enumerate(nodes))

    def _node(self, operation: str, value: Any, *, inner: bool) -> str:
        match operation:
            case "LITERAL":
                return chr(value)
            case "ANY":
                return "a"
            case "NOT_LITERAL":
                return "b" if chr(value) == "a" else "a"
            case "IN":
                return _member(value)
            case "BRANCH":
                return self.write(value[1][0])
            case "SUBPATTERN":
                self._groups[value[0]] = text = self.write(value[3])
                return text
            case "GROUPREF":
                return self._groups.get(value, "")
            case "MAX_REPEAT" | "MIN_REPEAT":
                least, most, repeated = value
                if inner and not least and str(repeated[0][0]) == "ANY":
                    return " "  # `Bob.*Smith` means a name
                once, times = self.write(repeated), min(least + self._extra, most)
                if len(once) * times > _LONGEST:
                    raise ValueError("too long")
                return once * int(times)
        return ""


def _member(items: Any) -> str:
    parts = [(str(operation), value) for operation, value in items]
    negated = parts[0][0] == "NEGATE"

    def listed(character: str) -> bool:
        return any(
            (operation == "LITERAL" and ord(character) == value)
            or (operation == "RANGE" and value[0] <= ord(character) <= value[1])
            or (
                operation == "CATEGORY"
                and re.match(_CATEGORIES[str(value).removeprefix("CATEGORY_")], character)
            )
            for operation, value in parts
        )

    if not negated and parts[0][0] != "CATEGORY":
        return chr(parts[0][1] if parts[0][0] == "LITERAL" else parts[0][1][0])
    return next(character for character in _ALPHABET if listed(character) != negated)
