"""Ids that a site makes up, such as an order's, and which one of a second run stands for which of the first."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from replay.cassette.records import Json
from replay.text.json_text import parsed
from replay.text.urls import path_and_query
from replay.trial.form_fields import urlencoded_fields
from replay.trial.noise import encoded_text

_ID_KEY = re.compile(
    r"(?:^|[_-])(?i:id|uuid|ref|reference)$|[a-z](?:Id|ID|Ref|Reference)$|(?i:(?:order|booking|confirmation|ticket|tracking)_?(?:number|no|code))$|^confirmation$"
)
_RECEIPT = re.compile(
    r"confirm|order|booking|reservation|receipt|ticket|tracking|transaction|payment|session|request|trace|cart",
    re.IGNORECASE,
)
_WORD = re.compile(r"([A-Za-z0-9]+(?:[_-][A-Za-z0-9]+)*)")
_INTRODUCES_ID = re.compile(
    r"(?:#|\b(id|ref|reference|order|booking|confirmation|number|ticket)\b[\"':= #]*(?:is )?)$",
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


def looks_made_up(text: str) -> bool:
    """`K7F2QX` does; `LO2810` and `1920x1080` do not."""
    return looks_generated(text) and len(_LETTER_MEETS_DIGIT.findall(text)) >= 3 and not encoded_text(text)


class IdPair(NamedTuple):
    old: str
    new: str
    key: str | None  # such as `orderId`; empty for "the id", and None for a word that nothing calls an id

    def is_of_a_receipt(self) -> bool:
        """Such things come to be during a run, unlike a product or a flight."""
        return self.key is not None and _RECEIPT.search(self.key) is not None

    def is_made_by(self, write: str) -> bool:
        """`write` names a call and its requests. A `productId` is new only if that is about products."""
        return self.key is not None and _subject_of(self.key) in write.lower()


def _subject_of(key: str) -> str:
    return re.sub(r"(?i)[_-]?(?:id|uuid|ref|reference|number|no|code)$|[_-]", "", key).lower()


def differing_ids(old: Json, new: Json, key: str = "", within: str = "") -> Iterator[IdPair]:
    """Pairs that stand in the same place of two results, and could be ids. `within` names a list's items."""
    old, new = _unpacked(old), _unpacked(new)
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old.keys() & new.keys():
            yield from differing_ids(old[name], new[name], name, within)
    elif isinstance(old, list) and isinstance(new, list):
        item = key.removesuffix("s")
        before, after = ids_in(old, key), ids_in(new, key)
        for items in zip(old, new, strict=False):
            # One that has only moved in its list stands for itself.
            pairs = differing_ids(*items, item, item)
            yield from (pair for pair in pairs if pair.old not in after and pair.new not in before)
    elif type(old) is type(new) and type(old) in (str, int):
        if is_id_key(key):
            yield IdPair(str(old), str(new), key if _subject_of(key) else within)
        elif isinstance(old, str):
            yield from _differing_words(old, new)


def receipts_in(url: str) -> dict[str, str]:
    """The ids in an address such as `/orders/7` or `/thanks?order=7`, by what they are of."""
    path, _, query = path_and_query(url).partition("?")
    named = [*pairwise(path.split("/")), *urlencoded_fields(query).items()]
    return {
        name: value
        for name, value in named
        if isinstance(value, str)
        and _RECEIPT.fullmatch(_subject_of(name).removesuffix("s"))
        and any(map(str.isdigit, value))
    }


def ids_in(value: Json, key: str = "") -> set[str]:
    """All that could be an id in `value`."""
    value = _unpacked(value)
    if isinstance(value, dict):
        return {each for name, item in value.items() for each in ids_in(item, name)}
    if isinstance(value, list):
        return {each for item in value for each in ids_in(item, key.removesuffix("s"))}
    if is_id_key(key):
        return {str(value)}
    words = _WORD.findall(value) if isinstance(value, str) else []
    return {word for word in words if len(word) >= _DISTINCT_LENGTH}


def _unpacked(value: Json) -> Json:
    return parsed(value) if isinstance(value, str) and value.startswith(("{", "[")) else value


def _differing_words(old: str, new: str) -> Iterator[IdPair]:
    before, after = _WORD.split(old), _WORD.split(new)
    if len(before) != len(after):
        return
    for place in range(1, len(before), 2):
        pair = before[place], after[place]
        if pair[0] == pair[1]:
            continue
        lead = "".join(before[max(0, place - 4) : place])
        if (introduced := _INTRODUCES_ID.search(lead)) and not any(map(_is_a_word, pair)):
            # "Order 12" may count something, as in "order 12 teas"; "order #12" does not.
            counts = pair[0].isdigit() and len(pair[0]) < _DISTINCT_LENGTH and not lead.endswith("#")
            yield IdPair(*pair, "" if counts else introduced[1] or (lead if _RECEIPT.search(lead) else ""))
        elif all(map(looks_generated, pair)):
            yield IdPair(*pair, None)


def _is_a_word(text: str) -> bool:
    return text.isalpha() and not text.isupper()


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
