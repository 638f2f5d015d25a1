"""What a text says once its times, counts and random ids are left out."""

import re
from functools import lru_cache

from replay.cassette.placeholders import PLACEHOLDER
from replay.diff.ids import looks_made_up

AGE = re.compile(
    r"(?i)\b(?:just now|(?:(?:about|less than) )?(?:\d+|an?(?: few)?) ?[a-z]+(?:, \d+ [a-z]+)? ago)\b"
)
WORD = re.compile(r"\w+")

_MONTH = r"(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sept?|oct|nov|dec)(?:r?uary|ch|il|[ey]|ust|[eo]m?ber)?\b\.?"
_DATE = re.compile(
    rf"(?i)\b(?:\d{{4}}-\d\d-\d\dT?|\d\d?[/.]\d\d?[/.]\d{{2,4}}|(?:\d\d? {_MONTH}|{_MONTH} \d\d?\b)(?:,? \d{{4}})?)"
    r"|\d?\d:\d\d(?::[\d.]+Z?)?(?: ?[ap]\.?m\b)?|\b(?:today|yesterday)\b"
)
_COUNT = re.compile(r"[(\[]\d+\+?[)\]]")
_AMOUNT = re.compile(r"[$€£¥] ?\d[\d.,]*|(?<![\w#-])\d[\d.,]*(?: ?[$€£¥%]|(?= [^\W\d_]))|\b\d+[.,]\d+\b")
_TOKEN = re.compile(r"\w+(?:\+\+|#(?!\w))?")
_ID = re.compile(r"[\w-]{6,}")


def letters_of(text: str) -> str:
    """Its words without the numbers and ids among them."""
    return " ".join(filter(str.isalpha, WORD.findall(PLACEHOLDER.sub("", text).casefold())))


def gist_of(text: str) -> str:
    """For a name or a question. `Cart (2)` is still `Cart (3)`, but `Pay $5` is not `Pay $500`."""
    text = _COUNT.sub(" ", AGE.sub(" ", PLACEHOLDER.sub(" ", text)))
    text = _ID.sub(lambda found: "" if looks_made_up(found[0]) else found[0], text)
    return " ".join(_TOKEN.findall(text.casefold()))


@lru_cache(4096)  # a page is searched again and again until its element is ready
def subject_of(text: str) -> str:
    """For what a row is about, which its price, stock or date does not change. `Order 12` is not `Order 14`."""
    return gist_of(_AMOUNT.sub(" ", _DATE.sub(" ", AGE.sub(" ", text))))
