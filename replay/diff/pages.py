"""Comparing the pages that two runs ended on."""

import re
from itertools import zip_longest

from replay.cassette.records import Json
from replay.diff.values import ABSENT, Comparer, Mismatch
from replay.trial.dom import Element, Page

# Positions and sizes come from layout, animation or chance.
_MEASURE = re.compile(r"-?[\d.]+(?:e-?\d+)?(?:px|%|deg|r?em|m?s|v[wh])|\d*\.\d+")
_GENERATED_ATTRIBUTES = re.compile(r"nonce|integrity|aria-(?:controls|labelledby|describedby|owns)|for|id")


def page_mismatch(a: Page, b: Page, comparer: Comparer) -> Mismatch | None:
    """What a person would see comes first: the address, then the text, then the elements."""
    if found := comparer.mismatch(a.url, b.url, "the URL"):
        return found
    for lines in zip_longest(a.text().splitlines(), b.text().splitlines(), fillvalue=ABSENT):
        if found := comparer.mismatch(*lines, "the text"):
            return found
    for x, y in zip_longest(_elements(a), _elements(b)):
        if x is None or y is None or x.kind != y.kind:
            return Mismatch("an element", *(ABSENT if each is None else _label(each) for each in (x, y)))
        if (x.attributes, x.state, x.visible) != (y.attributes, y.state, y.visible) and (
            found := comparer.mismatch(_facts(x), _facts(y), _label(y))
        ):
            return found
    return None


def _elements(page: Page) -> list[Element]:
    return [
        each for each in page.select("*", pierce=True) if each.name not in ("script", "style", "link", "meta")
    ]


def _label(element: Element) -> str:
    name = element.attributes.get("id")
    return f"#{name}" if name else ".".join([element.name, *element.attributes.get("class", "").split()[:2]])


def _facts(element: Element) -> dict[str, Json]:
    kept = {
        name: value for name, value in element.attributes.items() if not _GENERATED_ATTRIBUTES.fullmatch(name)
    }
    if "style" in kept:
        kept["style"] = _MEASURE.sub("…", kept["style"])
    return {**kept, "visible": element.visible, "value": element.value, "checked": element.checked}
