"""The number in a text such as "€1,190.50"."""

import math
import re

from replay.checks.matcher import shown
from replay.verdicts import CheckError

_NUMBER = re.compile(
    r"""
    (?P<minus>
        (?: (?: ^ | (?<=:\s) ) [-−–] \s | (?<!\w) [-−–] ) (?: [^\w\s.,]{1,2} \s? | [A-Z]{1,3}[$\s]? )?
        | (?<=\b[A-Z]{3}) −
    )?
    (?P<digits> (?: (?<![\w.,]) [.,] )? \d+ (?: [.,] \d+ | [ \xa0\u202f\u2009'’] \d{3} (?!\d) )* )
    (?P<scale> (?: [kKMB] | bn | \s (?:thousand|million|billion) ) \b )?
    """,
    re.VERBOSE,
)
_IN_BRACKETS = re.compile(r"(?=.*[$€£¥₹]).?\s?\([^()a-z]*\)\s?.?")
# In threes, or in twos before the last three as in India.
_GROUPED = re.compile(r"\d*|(?!0)\d{1,3}(\D)(?:(?:\d{3}\1)*|(?:\d{2}\1)*)\d{3}")


def read_number(text: str, decimal: str | None = None) -> float | None:
    """None if there is no number. Raises `CheckError` rather than guess between two readings."""
    found = list(_NUMBER.finditer(text))
    if not found:
        return None
    if len(found) > 1:
        raise CheckError(f"{shown(text)} holds {len(found)} numbers; select an element that holds one")
    number = found[0]
    if number["scale"]:
        raise CheckError(f"{shown(text)} holds an abbreviated number; check it as text")
    if _IN_BRACKETS.fullmatch(text):
        raise CheckError(f"{shown(text)} may be negative, as accounts write it; check it as text")
    marks = [decimal] if decimal else [".", ","]
    readings = sorted({value for mark in marks if (value := _reading(number["digits"], mark)) is not None})
    if not readings or math.isinf(readings[-1]):
        raise CheckError(f"{shown(text)} is not a well-formed number")
    if len(readings) > 1:
        raise CheckError(
            f'{shown(text)} could be {readings[0]:g} or {readings[1]:g}; set `decimal` to "." or ","'
        )
    value = -readings[0] if number["minus"] else readings[0]
    return int(value) if value.is_integer() else value


def _reading(digits: str, mark: str) -> float | None:
    whole, _, fraction = digits.partition(mark)
    if not _GROUPED.fullmatch(whole) or not (fraction or "0").isdecimal():
        return None
    return float(f"{''.join(filter(str.isdecimal, whole))}.{fraction or 0}")
