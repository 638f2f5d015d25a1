"""The words around a number that bear on its value, in every locale that `Intl.NumberFormat` knows."""

import json
import re
import unicodedata
from functools import cache
from importlib.resources import files

_MORE_SCALES = ("thousands", "millions", "billions", "trillions", "hundred", "lakhs", "crores", "b", "mm.")
_ENGLISH_UNITS = ("min", "h", "a")  # each is also a scale in some language
_ALPHABETS = ("LATIN", "CYRILLIC", "GREEK")
_UNSPACED_SCRIPTS = ("CJK", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")


@cache
def _words(kind: str) -> frozenset[str]:
    listed = json.loads((files(__package__) / "number_words.json").read_bytes())[kind]
    return frozenset(word.rstrip(".") for word in [*listed, *(_MORE_SCALES if kind == "after" else ())])


def is_currency(text: str) -> bool:
    text = text.strip()
    has_a_sign = len(text) <= 8 and any(unicodedata.category(each) == "Sc" for each in text)
    return (has_a_sign and text.count(" ") <= 1) or text.rstrip(".") in _words("currencies")


def starts_with_a_scale(text: str, english: bool) -> bool:
    """As in "1.2k" or "3 Mio.", given the text after the digits."""
    if re.match(r"[KMBT][a-z]", text):  # a scale, then a unit
        return True
    text = text.lstrip()
    for length in range(1, min(len(text), 30) + 1):
        word = text[:length]
        known = word in _words("after") or (length > 3 and word.lower() in _words("after"))
        if known and not (english and word in _ENGLISH_UNITS) and _stands_apart(word, text[length:][:1]):
            return True
    return False


def ends_with_a_scale(text: str) -> bool:
    """As in Swahili's "elfu 12", given the text before the digits and their sign."""
    return bool(text) and any(
        text.endswith(word) and _stands_apart(word, text[: -len(word)][-1:]) for word in _words("before")
    )


def _stands_apart(word: str, neighbour: str) -> bool:
    """Whether `word` is not just part of a longer one."""
    script = _script_of(word[0])
    if script not in _ALPHABETS and len(word) > 3:  # in these, a unit may be joined to it
        return True
    is_a_letter = neighbour and unicodedata.category(neighbour)[0] in "LM"
    return (
        not is_a_letter or script in _UNSPACED_SCRIPTS or _script_of(neighbour) not in (script, "COMBINING")
    )


def _script_of(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]
