"""Ids that a site makes up, such as an order's, and which one of a second run stands for which of the first."""

import json
import re
from collections.abc import Iterator

from replay.cassette.records import Json

_ID_KEY = re.compile(
    r"(?:^|[_-])(?i:id|uuid|ref|reference)$|[a-z](?:Id|ID|Ref|Reference)$|(?i:(?:order|booking|confirmation|ticket|tracking)_?(?:number|no|code))$|^confirmation$"
)
_WORD = re.compile(r"([A-Za-z0-9]+(?:[_-][A-Za-z0-9]+)*)")
_INTRODUCES_ID = re.compile(
    r"(?:#|\b(?:id|ref|reference|order|booking|confirmation|number|ticket)\b[\"':= #]*(?:is )?)$",
    re.IGNORECASE,
)
_GENERATED = re.compile(r"(?!\d{4}-\d\d-)(?=.*\d)(?=.*[A-Za-z])[\w-]{6,}")
_LETTER_MEETS_DIGIT = re.compile(r"(?<=\d)[A-Za-z]|(?<=[A-Za-z])\d")
# A short number, such as 7, is an id only under a key that says so. Elsewhere it is a quantity.
_DISTINCT_LENGTH = 4


def is_id_key(key: str) -> bool:
    return _ID_KEY.search(key) is not None


def looks_generated(text: str) -> bool:
    return _GENERATED.fullmatch(text) is not None


def looks_random(text: str) -> bool:
    """`K7F2QX` does; `LO2810` and `1920x1080` do not."""
    return looks_generated(text) and len(_LETTER_MEETS_DIGIT.findall(text)) >= 3


def differing_ids(old: Json, new: Json, key: str = "") -> Iterator[tuple[str, str]]:
    """Pairs that stand in the same place of two results, and could be ids."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old.keys() & new.keys():
            yield from differing_ids(old[name], new[name], name)
    elif isinstance(old, list) and isinstance(new, list):
        for pair in zip(old, new, strict=False):
            yield from differing_ids(*pair, key.removesuffix("s"))
    elif old != new and type(old) is type(new) and type(old) in (str, int):
        if is_id_key(key):
            yield str(old), str(new)
        elif isinstance(old, str):
            yield from _differing_words(old, new)


def _differing_words(old: str, new: str) -> Iterator[tuple[str, str]]:
    if old.startswith(("{", "[")):
        try:
            yield from differing_ids(json.loads(old), json.loads(new))
            return
        except (ValueError, RecursionError):
            pass
    before, after = _WORD.split(old), _WORD.split(new)
    if len(before) == len(after):
        for place in range(1, len(before), 2):
            pair = before[place], after[place]
            introduced = _INTRODUCES_ID.search("".join(before[max(0, place - 4) : place]))
            named = introduced and all(not word.isalpha() or word.isupper() for word in pair)
            if pair[0] != pair[1] and (named or all(map(looks_generated, pair))):
                yield pair


class IdMap:
    def __init__(self) -> None:
        self._new: dict[str, str] = {}

    def add(self, old: str, new: str) -> None:
        self._new[old] = new

    def carry(self, value: Json, key: str = "") -> Json:
        """`value`, with each id of the first run replaced by the second's."""
        if not self._new:
            return value
        if isinstance(value, dict):
            return {name: self.carry(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [self.carry(item, key.removesuffix("s")) for item in value]
        if type(value) not in (str, int):
            return value
        text = str(value)
        if text in self._new and (is_id_key(key) or len(text) >= _DISTINCT_LENGTH):
            return (
                int(self._new[text]) if type(value) is int and self._new[text].isdigit() else self._new[text]
            )
        return _WORD.sub(self._carry_word, text) if isinstance(value, str) else value

    def _carry_word(self, word: re.Match[str]) -> str:
        if word[0] not in self._new:
            return word[0]
        before = word.string[max(0, word.start() - 20) : word.start()]
        is_id = len(word[0]) >= _DISTINCT_LENGTH or before.endswith("/") or _INTRODUCES_ID.search(before)
        return self._new[word[0]] if is_id else word[0]
