"""The secrets of one cassette, and their placeholders.

To remove a value where it stands costs little. To search for it everywhere needs strength: it was declared,
the agent put it in a secret place, or it is long and random.
"""

import enum
import time
from collections.abc import Hashable
from typing import NamedTuple

from replay.cassette.placeholders import OMITTED, PLACEHOLDER, placeholder
from replay.cassette.redaction.looks import is_common, is_mixed, is_noise, is_reference, is_word, looks_random
from replay.cassette.redaction.names import Secrecy
from replay.cassette.redaction.needles import NamedNeedle, Needle, needles_for
from replay.cassette.redaction.search import Search, Secret
from replay.cassette.redaction.sources import Sources

_TYPING_PAUSE_SECONDS = 0.6
_MOST_PASSED_ON = 2000  # tokens; one that a site has long since replaced is of no use to a later trial
_CARD_DIGITS = 13
_BOXES = range(6, 11)  # how many characters of a one-time code are worth a search


class Origin(enum.Enum):
    AGENT = enum.auto()  # or its user
    PAGE = enum.auto()
    SERVER = enum.auto()  # whose labels, examples and messages also stand under secret names


class Learnt(NamedTuple):
    value: str
    typeable: bool
    in_code: bool


class SharedSecrets:
    """What the trials of one `serve` or `run` have learnt, for the others."""

    def __init__(self) -> None:
        self.held: list[Learnt] = []
        self.issued: list[Learnt] = []


class KnownSecrets:
    """Placeholders are numbered as they are first needed, so they say nothing about the value."""

    def __init__(self, first_number: int = 1, shared: SharedSecrets | None = None) -> None:
        self._first_number = first_number
        self._shared = shared or SharedSecrets()
        self._taken = [0, max(len(self._shared.issued) - _MOST_PASSED_ON, 0)]
        self._placeholders: dict[str, str] = {}
        self.variables: dict[str, str] = {}  # by value
        self.used_variables: list[tuple[int, str]] = []
        self.sources = Sources()
        self._sought: set[str] = set()
        self._part_anchors: set[bytes] = set()
        self._fresh: list[Secret] = []
        self.search = Search(self.placeholder)
        self._field_values: dict[Hashable, str] = {}
        self._waiting: dict[Hashable, tuple[float, Secrecy]] = {}
        self._boxes: dict[Hashable, str] = {}

    def mask(self, value: str, secrecy: Secrecy, origin: Origin = Origin.AGENT) -> str:
        """The placeholder for a value found by its place. Copies elsewhere go too, if it has the strength."""
        if secrecy is Secrecy.IF_RANDOM and not looks_random(value):
            return value
        if secrecy is Secrecy.IN_URL and is_reference(value):
            return self.placeholder(value)
        chosen = secrecy is Secrecy.PASSWORD and not is_common(value)
        if chosen and (origin is Origin.AGENT or (origin is Origin.PAGE and not is_word(value))):
            self.seek(value, typeable=True, in_code=not is_word(value) and not value.isdigit())
        elif looks_random(value) or (chosen and value.isdigit() and len(value) >= _CARD_DIGITS):
            self.seek(
                value,
                typeable=chosen,
                in_code=is_noise(value) or (origin is Origin.AGENT and is_mixed(value)),
            )
        return self.placeholder(value)

    def placeholder(self, value: str) -> str:
        if not value or PLACEHOLDER.fullmatch(value):
            return value
        self.sources.saw(value)
        if value not in self._placeholders:
            number = self._first_number + len(self._placeholders)
            self._placeholders[value] = placeholder(number)
            if value in self.variables:
                self.used_variables.append((number, self.variables[value]))
        return self._placeholders[value]

    def declare(self, value: str) -> None:
        """Remove `value` wherever it occurs, even inside a word."""
        self.sources.saw(value)
        self._seek(Learnt(value, True, True), whole_words=False)

    def seek_in_environment(self, value: str) -> None:
        self.sources.saw(value)
        self._seek(Learnt(value, True, not is_word(value)), whole_words=is_word(value))

    def seek(self, value: str, *, typeable: bool, in_code: bool = True) -> None:
        if self._seek(learnt := Learnt(value, typeable, in_code), whole_words=is_word(value)):
            (self._shared.held if typeable else self._shared.issued).append(learnt)

    def _seek(self, learnt: Learnt, *, whole_words: bool) -> bool:
        value = learnt.value
        if not value or value in self._sought or PLACEHOLDER.fullmatch(value):
            return False
        self._sought.add(value)
        needles = list(
            needles_for(value, typeable=learnt.typeable, whole_words=whole_words, taken=self._part_anchors)
        )
        # In blocks already written, a secret that is part of this one has been replaced.
        partly_removed = self.search.scrub_text(value) if learnt.typeable else value
        if partly_removed != value and not PLACEHOLDER.fullmatch(partly_removed):
            needles.append(Needle(partly_removed))
        self._fresh.append(Secret(value, needles, learnt.typeable, learnt.in_code))
        return True

    def mask_field(self, field: Hashable, value: str, secrecy: Secrecy, name: str = "") -> str:
        """Like `mask`, for a value that may be growing key by key. It will be submitted under `name`."""
        if name and value and secrecy is Secrecy.PASSWORD and is_common(value):
            self._seek_under(name, value)
        before = self._field_values.get(field, "")
        if value == before:
            return (
                self.placeholder(value) if secrecy is not Secrecy.IF_RANDOM or looks_random(value) else value
            )
        growing = value.startswith(before)
        if not growing and (waiting := self._waiting.get(field)):
            with self.sources.unread():
                self.mask(before, waiting[1])
        # The start of a password is often a plain word, which must not be sought.
        wait = _TYPING_PAUSE_SECONDS if growing and len(value) == len(before) + 1 and value.isalpha() else 0
        self._field_values[field] = value
        self._waiting[field] = time.monotonic() + wait, secrecy
        return self.mask_field(field, value, secrecy)

    def join_boxes(self, box: Hashable, text: str, *, secret: bool) -> bool:
        """Whether `text` is one character of a code that is typed into a row of boxes, of which one is secret."""
        if len(text) != 1 or not (secret or self._boxes):
            self._boxes = {}
            return False
        self._boxes[box] = text
        if len(code := "".join(self._boxes.values())) in _BOXES:
            self.seek(code, typeable=False, in_code=False)
        return True

    def _seek_under(self, name: str, value: str) -> None:
        # No value holds this character, so the key cannot be mistaken for a secret's.
        if (key := f"{name}\0{value}") not in self._sought:
            self._sought.add(key)
            self._fresh.append(Secret(value, [NamedNeedle(name, value)], False, False))

    def settle(self, *, last: bool) -> list[Secret]:
        """End a round of learning, and give the secrets that are new."""
        for field, (due, secrecy) in list(self._waiting.items()):
            if last or due <= time.monotonic():
                del self._waiting[field]
                with self.sources.unread():
                    self.mask(self._field_values[field], secrecy)
        for place, learnt in enumerate((self._shared.held, self._shared.issued)):
            others, self._taken[place] = learnt[self._taken[place] : (end := len(learnt))], end
            for each in others:
                self._seek(each, whole_words=is_word(each.value))
        fresh, self._fresh = self._fresh, []
        self.search.add(fresh)
        return fresh


class UnnumberedSecrets(KnownSecrets):
    """For text that stands beside a cassette's, whose numbers mean other values."""

    def placeholder(self, value: str) -> str:
        return value if not value or PLACEHOLDER.fullmatch(value) else OMITTED
