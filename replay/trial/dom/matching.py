"""The parts of a selector as filters. Each takes all its candidates at once, in document order.

Working on whole sets keeps the cost linear in the size of the tree, however deep it is.
"""

import re
import string
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from replay.cassette.placeholders import is_redacted, visible_parts
from replay.errors import InputError
from replay.trial.dom.tree import Document, Element


class SelectorError(InputError):
    """The selector is malformed, or asks what a recording cannot answer."""


class RedactedAttribute(SelectorError):
    """The selector is sound, but its result depends on a value that was redacted."""


@dataclass(frozen=True, slots=True)
class Scope:
    """The elements of one document or shadow root."""

    elements: list[Element]
    document: Document


Filter = Callable[[list[Element], Scope], list[Element]]
Compound = list[Filter]
Complex = list[tuple[str, Compound]]  # each compound with the combinator before it

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_WORDS = re.compile(r"[^ \t\n\f\r]+")
# HTML compares the values of these attributes without regard to case.
_CASELESS_ATTRIBUTES = frozenset(
    _WORDS.findall(
        """accept accept-charset align alink axis bgcolor charset checked clear codetype color compact declare
        defer dir direction disabled enctype face frame hreflang http-equiv lang language link media method
        multiple nohref noresize noshade nowrap readonly rel rev rules scope scrolling selected shape target
        text type valign valuetype vlink"""
    )
)
ATTRIBUTE_OPERATORS: dict[str, Callable[[str, str], bool]] = {
    "=": lambda value, wanted: value == wanted,
    "~=": lambda value, wanted: wanted in value and wanted in _WORDS.findall(value),
    "|=": lambda value, wanted: value == wanted or value.startswith(f"{wanted}-"),
    "^=": lambda value, wanted: wanted != "" and value.startswith(wanted),
    "$=": lambda value, wanted: wanted != "" and value.endswith(wanted),
    "*=": lambda value, wanted: wanted != "" and wanted in value,
}


def ascii_lower(text: str) -> str:
    return text.lower() if text.isascii() else text.translate(_ASCII_LOWER)


def where(test: Callable[[Element], bool]) -> Filter:
    return lambda candidates, _: list(filter(test, candidates))


def named(name: str) -> Filter:
    lower = ascii_lower(name)

    def keep(candidates: list[Element], _: Scope) -> list[Element]:
        # Chrome ignores case in the names of SVG elements too.
        kinds = {
            kind
            for kind in {element.kind for element in candidates}
            if kind == lower or (" " in kind and ascii_lower(kind.partition(" ")[2]) == lower)
        }
        return [element for element in candidates if element.kind in kinds]

    return keep


def identified(attribute: str, operator: str, wanted: str) -> Filter:
    """`#id` or `.class`, which ignore case in a document without a doctype."""
    exact, caseless = (with_attribute(attribute, operator, wanted, flag) for flag in "si")

    def keep(candidates: list[Element], scope: Scope) -> list[Element]:
        if scope.document.quirks:
            return caseless(candidates, scope)
        near = [e for e in candidates if attribute in e.attributes]
        return exact([e for e in near if wanted in (value := e.attributes[attribute]) or "[" in value], scope)

    return keep


def with_attribute(name: str, operator: str | None = None, wanted: str = "", flag: str = "") -> Filter:
    name = ascii_lower(name)

    def fits(element: Element, value: str) -> bool:
        if operator is None:
            return True
        caseless = flag == "i" or (not flag and element.is_html and name in _CASELESS_ATTRIBUTES)
        found, expected = (ascii_lower(value), ascii_lower(wanted)) if caseless else (value, wanted)
        if is_redacted(found):
            return _fits_redacted(name, visible_parts(found), operator, expected)
        return ATTRIBUTE_OPERATORS[operator](found, expected)

    def value_of(element: Element) -> str | None:
        if element.is_html:
            return element.attributes.get(name)
        return next((value for key, value in element.attributes.items() if ascii_lower(key) == name), None)

    return lambda candidates, _: [
        e for e in candidates if e.attributes and (value := value_of(e)) is not None and fits(e, value)
    ]


def _fits_redacted(name: str, kept: list[str], operator: str, wanted: str) -> bool:
    """Answer from the pieces of a value that were kept, if they settle it."""
    head, tail = kept[0], kept[-1]
    if not wanted:
        return False
    if operator == "=" and not (wanted.startswith(head) and wanted.endswith(tail)):
        return False
    if operator == "^=" and (len(wanted) <= len(head) or not wanted.startswith(head)):
        return head.startswith(wanted)
    if operator == "$=" and (len(wanted) <= len(tail) or not wanted.endswith(tail)):
        return tail.endswith(wanted)
    if operator == "*=" and any(wanted in piece for piece in kept):
        return True
    if operator == "~=" and wanted in "[]".join(kept).split():
        return True
    raise RedactedAttribute(f"the selector depends on a redacted value of the attribute {name}")


def any_of(selectors: list[Complex], *, negated: bool = False) -> Filter:
    def keep(candidates: list[Element], scope: Scope) -> list[Element]:
        matched = {element for selector in selectors for element in _match(selector, candidates, scope)}
        return [element for element in candidates if (element in matched) != negated]

    return keep


def having(selectors: list[Complex]) -> Filter:
    """`:has()`: follows each selector from its end back to the elements that it could start from."""

    def keep(candidates: list[Element], scope: Scope) -> list[Element]:
        anchors: set[Element] = set()
        for selector in selectors:
            reached = scope.elements
            for combinator, compound in reversed(selector):
                reached = _step_back(combinator, _narrow(compound, reached, scope), scope)
            anchors.update(reached)
        return [element for element in candidates if element in anchors]

    return keep


def at_position(
    step: int, offset: int, *, from_end: bool = False, of_type: bool = False, among: Filter | None = None
) -> Filter:
    """`:nth-child(An+B of S)` and its relatives."""

    def keep(candidates: list[Element], scope: Scope) -> list[Element]:
        counted = among(scope.elements, scope) if among else scope.elements
        counts: dict[object, int] = {}
        matched = set()
        for element in reversed(counted) if from_end else counted:
            group = (element.parent_id, element.kind) if of_type else element.parent_id
            counts[group] = position = counts.get(group, 0) + 1
            distance = position - offset
            if distance == 0 or (step and distance % step == 0 and distance // step > 0):
                matched.add(element)
        return [element for element in candidates if element in matched]

    return keep


def _narrow(compound: Compound, candidates: list[Element], scope: Scope) -> list[Element]:
    for keep in compound:
        if candidates:
            candidates = keep(candidates, scope)
    return candidates


def _match(selector: Complex, candidates: list[Element], scope: Scope) -> list[Element]:
    (_, first), *rest = selector
    matched = _narrow(first, scope.elements if rest else candidates, scope)
    for combinator, compound in rest:
        matched = _narrow(compound, _step(combinator, matched, scope), scope)
    return matched


def _step(combinator: str, origins: list[Element], scope: Scope) -> list[Element]:
    if combinator in "+~":
        return _siblings_after(set(origins), scope.elements, adjacent=combinator == "+")
    above = {element.id for element in origins}
    if combinator == " ":
        for element in scope.elements:
            if element.parent_id in above:
                above.add(element.id)
    return [element for element in scope.elements if element.parent_id in above]


def _step_back(combinator: str, origins: list[Element], scope: Scope) -> list[Element]:
    if combinator in "+~":
        return _siblings_after(set(origins), reversed(scope.elements), adjacent=combinator == "+")[::-1]
    above = {element.parent_id for element in origins}
    if combinator == " ":
        for element in reversed(scope.elements):
            if element.id in above:
                above.add(element.parent_id)
    return [element for element in scope.elements if element.id in above]


def _siblings_after(origins: set[Element], elements: Iterable[Element], *, adjacent: bool) -> list[Element]:
    reached = []
    parents_past_an_origin = set()
    for element in elements:
        if element.parent_id in parents_past_an_origin:
            reached.append(element)
        if element in origins:
            parents_past_an_origin.add(element.parent_id)
        elif adjacent:
            parents_past_an_origin.discard(element.parent_id)
    return reached
