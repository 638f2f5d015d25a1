"""Tool names that look misspelt. A check on one would pass or fail for the wrong reason."""

import functools
import re
from collections.abc import Iterable
from typing import Annotated
from unicodedata import normalize

from pydantic import BeforeValidator, Field

from replay.checks.strict_model import Text
from replay.trial.trial import Trial

ToolNames = Annotated[
    list[Text],
    Field(min_length=1),
    BeforeValidator(
        lambda names: [names] if isinstance(names, str) else names, json_schema_input_type=str | list[str]
    ),
]

_AGENTS_PREFIX = re.compile(r"^(mcp__.+?__)?(webmcp_)?")  # as MCP servers and their clients rename a tool
_SEVERAL = re.compile(r"[*?,|]|\s(or|and)\s")


def misspelling(names: Iterable[str], trial: Trial) -> str | None:
    """A message on the first of `names` that was never offered, and seems to stand for something else."""
    offered = [tool.name for tool in trial.tools]
    for name in names:
        if name not in offered and not trial.calls_to(name):
            unprefixed = _AGENTS_PREFIX.sub("", name)
            for other in offered:
                if is_near_miss(name, other) or is_near_miss(unprefixed, other):
                    return f"the page never offered {name!r}; did you mean {other!r}?"
            if _SEVERAL.search(name):
                return f"the page never offered {name!r}; list each tool by its whole name"
            if any(
                call.get("name") == name
                for message in trial.conversation
                if message.model_call
                for call in message.tool_calls
            ):
                return (
                    f"the model called {name!r}, which is not a tool of the page; check its effects instead"
                )
    return None


@functools.lru_cache(maxsize=4096)
def is_near_miss(name: str, other: str) -> bool:
    """Equal but for case, width, separators and one slip of the finger (two in a long name)."""
    name, other = (re.sub(r"[-_.\s]", "", normalize("NFKC", text)).casefold() for text in (name, other))
    return _within(name, other, 0 if len(name) < 3 else 1 if len(name) < 10 else 2)


def _within(a: str, b: str, edits: int) -> bool:
    at = next((at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
    a, b = a[at:], b[at:]
    if not a or not b or not edits:
        return max(len(a), len(b)) <= edits
    rests = [(a[1:], b), (a, b[1:]), (a[1:], b[1:])]
    if a[:2] == b[1::-1]:
        rests.append((a[2:], b[2:]))
    return any(_within(x, y, edits - 1) for x, y in rests)
