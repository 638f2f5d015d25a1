"""The redactor of all that we print or write beside cassettes: messages, reports, viewers and judges' prompts.

A cassette has lost its secrets already. What is left to remove are those of this environment, and the suite's own.
"""

import json
import os
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, TypeVar, cast

from replay.cassette.records import Json
from replay.cassette.redaction.names import STEMS
from replay.cassette.redaction.variables import secrets_in
from replay.text.terminal import well_formed

if TYPE_CHECKING:
    from replay.cassette.redaction.search import Search

_LONG_WORD = re.compile(r"[\w-]{20}|://[^/]*@")  # as a key of a known shape has, or a URL with a password

T = TypeVar("T")


class Printing:
    def __init__(self, variables: Iterable[str], written: Json = None) -> None:
        """`written` is a part of a suite. The search is slow to import, so it is made only if it is needed."""
        self.written, self._search = written, cast("Search | None", None)
        variables, text = list(variables), json.dumps(written, default=str).lower()
        if variables or any(stem in text for stem in STEMS) or _LONG_WORD.search(text):
            self._learn(variables)

    def _learn(self, variables: list[str]) -> None:
        from replay.cassette.redaction.by_place import ByPlace
        from replay.cassette.redaction.known import UnnumberedSecrets

        known = UnnumberedSecrets()
        for value in variables:
            known.seek_in_environment(well_formed(value))
        masked = ByPlace(known).learn([], self.written)
        known.settle(last=True)
        self._search = known.search or None
        self.written = self.value(masked)

    def text(self, text: str, *, code: bool = False) -> str:
        return self._search.scrub_text(well_formed(text), code=code) if self._search else text

    def value(self, value: T) -> T:
        if not self._search or not self._search.may_find(json.dumps(value, default=repr).encode()):
            return value
        from replay.cassette.redaction.by_value import scrub_json

        return cast(T, scrub_json(value, self._search))


def in_this_environment(written: Json = None) -> Printing:
    variables = _secrets(tuple(os.environ.items()))
    return _without_a_suite(variables) if written is None else Printing(variables, written)


def printable(text: str, *, code: bool = False) -> str:
    """With `code`, the text may hold a script, which a password that is a plain word must not break."""
    return in_this_environment().text(text, code=code)


@lru_cache(maxsize=1)
def _secrets(environment: tuple[tuple[str, str], ...]) -> tuple[str, ...]:
    return tuple(secrets_in(dict(environment)))


_without_a_suite = lru_cache(maxsize=1)(Printing)
