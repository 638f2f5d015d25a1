"""What the viewer's scripts are given for each line of the timeline."""

from typing import Literal

import msgspec

from replay.cassette.records import Json, Reached

Group = Literal[
    "messages",
    "model",
    "calls",
    "actions",
    "network",
    "effects",
    "console",
    "pages",
    "files",
    "retries",
    "dom",
    "recording",
]
Tone = Literal["", "bad", "warn"]

_MOST_CHARACTERS = 200_000
_LINE = 200


class Section(msgspec.Struct, omit_defaults=True, gc=False):
    """A titled part of a row's details. It has one of `text`, `pairs`, `bodies` and `links`."""

    title: str
    text: str | None = None
    pairs: list[tuple[str, str]] | None = None
    bodies: list[int | None] | None = None  # None for one that was not stored
    links: list[str] | None = None
    prose: bool = False
    folded: bool = False


class Row(msgspec.Struct, omit_defaults=True, gc=False):
    id: str
    at: float
    group: Group
    label: str
    title: str
    note: str = ""
    tone: Tone = ""
    parent: str | None = None  # the step that it is nested below
    during: str | None = None  # the last step before it, if none is known to have caused it
    tab: str = ""
    span: tuple[float, float] | None = None  # the moments of "before" and "after", for the agent's steps
    tool: int | None = None  # an index into the run's tools
    reached: list[Reached] = []  # the elements that the step acted on
    turn: str | None = None  # the model call that led to it
    facts: list[str] = []
    sections: list[Section] = []


def cut(text: str) -> str:
    more = len(text) - _MOST_CHARACTERS
    return (
        text if more <= 0 else f"{text[:_MOST_CHARACTERS]}\n… cut: {more:,} more characters in the cassette"
    )


def pretty(value: Json) -> str:
    """Formatted here, since JavaScript would round a 64-bit id."""
    return cut(msgspec.json.format(msgspec.json.encode(value)).decode())


def brief(value: Json) -> str:
    return (value if isinstance(value, str) else msgspec.json.encode(value).decode())[:_LINE]


def value_section(title: str, value: Json) -> Section:
    return Section(title, cut(value) if isinstance(value, str) else pretty(value))


def took(start: float, end: float | None) -> list[str]:
    return [] if end is None else [f"{(end - start) * 1000:,.0f} ms"]
