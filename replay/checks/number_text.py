"""The number in a text such as "€1,190.50"."""

import math
import re
import unicodedata

from replay.checks.matcher import shown
from replay.checks.number_words import ends_with_a_scale, is_currency, starts_with_a_scale
from replay.verdicts import CheckError

_MINUS = "-−–‐‑‒—﹣－➖"  # fmt: skip
_ANY_MINUS = re.compile(f"[{_MINUS}]")
_DIGITS = re.compile(r"\d+(?:[.,٫٬،]\d+|[ '’]\d{3}(?!\d))*")
# In threes, or in twos before the last three as in India.
_GROUPED = re.compile(r"\d*|\d{1,3}(\D)(?:(?:\d{3}\1)*|(?:\d{2}\1)*)\d{3}")


def read_number(text: str, decimal: str | None = None, *, english: bool = False) -> float | None:
    """None if there is no number. Raises `CheckError` rather than guess between two readings."""
    # Marks of direction are invisible, and stand between a sign and its digits.
    plain = " ".join("".join(each for each in text if unicodedata.category(each) != "Cf").split())
    if any(map(_may_be_a_digit, plain)):
        raise CheckError(f"{shown(text)} holds characters that may be digits; check it as text")
    found = list(_DIGITS.finditer(plain))
    if len(found) > 1:
        raise CheckError(f"{shown(text)} holds {len(found)} numbers; select an element that holds one")
    if not found:
        if any(each.isnumeric() or each == "∞" for each in plain):
            raise CheckError(f"{shown(text)} is not written in digits; check it as text")
        return None
    before, digits, after = plain[: found[0].start()], found[0][0], plain[found[0].end() :]
    if _ends_in_a_decimal_point(before):
        before, digits = before[:-1], before[-1] + digits
    if before[-1:].isnumeric() or after.lstrip()[:1].isnumeric() or _scaled(before, after, english):
        raise CheckError(f"{shown(text)} holds an abbreviated number; check it as text")
    if _in_accounting_brackets(before, digits, after):
        raise CheckError(f"{shown(text)} may be negative, as accounts write it; check it as text")
    negative = _is_negative(before)
    if negative is None or _has_a_trailing_minus(after):
        raise CheckError(f"{shown(text)} may be negative; check it as text")
    marks = ["٫"] if "٫" in digits or "٬" in digits else [decimal] if decimal else [".", ","]
    readings = sorted({value for mark in marks if (value := _reading(digits, mark)) is not None})
    if not readings:
        raise CheckError(f"{shown(text)} is not a well-formed number")
    if len(readings) > 1:
        raise CheckError(
            f'{shown(text)} could be {readings[0]:g} or {readings[1]:g}; set `decimal` to "." or ","'
        )
    return -readings[0] if negative else readings[0]


def _may_be_a_digit(character: str) -> bool:
    """Chromium knows scripts that are newer than this Python. Emoji that are that new have blocks of their own."""
    return unicodedata.category(character) in ("Cn", "Cs") and not "\U0001f000" <= character <= "\U0001faff"


def _ends_in_a_decimal_point(before: str) -> bool:
    """As in "$.99", but not in "Rs.99"."""
    if not before.endswith((".", ",", "٫")):
        return False
    last = before[-2:-1]
    return not last or last in f" (+:=~{_MINUS}" or unicodedata.category(last) == "Sc"


def _scaled(before: str, after: str, english: bool) -> bool:
    signs = f" +({_MINUS}" + "".join(each for each in before if unicodedata.category(each) == "Sc")
    return (
        after.startswith("^")
        or starts_with_a_scale(after, english)
        or ends_with_a_scale(before.rstrip(signs))
    )


def _in_accounting_brackets(before: str, digits: str, after: str) -> bool:
    label, opening, left = before.rpartition("(")
    right, closing, rest = after.partition(")")
    if not (opening and closing) or ")" in left:
        return False
    inside = (left + right).strip()
    if inside and not (is_currency(inside) or inside == "%"):
        return False
    labelled = label.strip() and not label.rstrip().endswith(":")
    # "Bag ($5)" and "(3)" are remarks.
    money = is_currency(label) or is_currency(rest) or (inside and not labelled)
    return bool(money or not digits.isdecimal())


def _is_negative(before: str) -> bool | None:
    """None if a dash before the digits could be either a sign or punctuation."""
    if before.rstrip().endswith(("▲", "△")):  # as Japanese accounts write it
        return None
    for dash in reversed(list(_ANY_MINUS.finditer(before))):
        left, between = before[: dash.start()], before[dash.end() :]
        is_true_minus, joined = dash[0] == "−", left[-1:].isalnum()
        leads = not left.strip() or left.rstrip().endswith(":")
        if between.strip() not in ("", "%") and not is_currency(between):
            # A hyphen within a word, or a dash between phrases, is nothing to the number.
            if is_true_minus or not (between[0] == " " or (joined and between[0].isalpha())):
                return None
        elif between.startswith(" "):
            # "Total - €5" is a label and its amount.
            return leads or (None if is_true_minus or not left.endswith(" ") or is_currency(left) else False)
        elif (
            not left
            or not (joined or unicodedata.category(left[-1]).startswith("M"))
            or (not between and (is_true_minus or is_currency(left.rpartition(" ")[2])))
        ):
            return True
        else:
            # "LO-281" is a name.
            return False if not between and re.search(r"\b[A-Z]{2,}$", left) else None
    return False


def _has_a_trailing_minus(after: str) -> bool:
    """In "12,-" it stands for no cents, in "5-star" it is a hyphen, and in "5 - sold out" a dash."""
    dash = _ANY_MINUS.search(after)
    if not dash:
        return False
    between, rest = after[: dash.start()], after[dash.end() :]
    if between in (".", ",") or not (between.strip() in ("", "%") or is_currency(between)):
        return False
    is_punctuation = rest[:1].isalpha() or (between.endswith(" ") and rest.startswith(" "))
    return not is_punctuation or is_currency(rest)


def _reading(digits: str, mark: str) -> float | None:
    whole, _, fraction = digits.partition(mark)
    if not _GROUPED.fullmatch(whole) or not (fraction or "0").isdecimal():
        return None
    if not whole.isdecimal() and whole and int(whole[0]) == 0:
        return None
    whole = "".join(filter(str.isdecimal, whole))
    value = float(f"{whole}.{fraction or 0}")
    if math.isinf(value):
        return None
    # A float would round a long whole number to another.
    return value if any(map(int, fraction)) else int(whole[-400:] or 0)
