"""Comparing the pages that two runs ended on, element by element."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from enum import IntEnum, auto
from itertools import zip_longest
from typing import NamedTuple

from replay.cassette.records import Json
from replay.diff.findings import Finding, Leeway, Weight
from replay.diff.values import ABSENT, Comparer, Mismatch
from replay.diff.variation import Variation
from replay.trial.clock_text import tell_their_own_time
from replay.trial.dom import Element, Page
from replay.trial.dom.tree import Text
from replay.trial.noise import differ_in_digits, has_digit

# Positions and sizes come from layout, animation or chance.
_MEASURE = re.compile(r"-?[\d.]+(?:e-?\d+)?(?:px|%|deg|r?em|m?s|v[wh])|\d*\.\d+")
_GENERATED_ATTRIBUTES = re.compile(r"nonce|integrity|aria-(?:controls|labelledby|describedby|owns)|for|id")
_NOT_SHOWN = ("script", "style", "link", "meta")
_MOST_IN_A_SENTENCE = 30  # nodes

_Pair = tuple[Element | None, Element | None]
_Frames = tuple[str, str]


class _Rank(IntEnum):
    ADDRESS = auto()
    TEXT = auto()
    MARKUP = auto()
    HIDDEN = auto()


class _Change(NamedTuple):
    rank: _Rank
    spot: tuple[object, ...]  # in A
    what: Mismatch


def page_findings(a: Page, b: Page, comparer: Comparer, variation: Variation, step: int) -> Iterator[Finding]:
    """What a person would see comes first: the address, then the text, then the elements."""
    changes = [_Change(_Rank.ADDRESS, (), each) for each in comparer.mismatches(a.url, b.url, "the URL")]
    changes += _Walk(a, b, comparer, variation).changes()
    for rank, spot, what in sorted(changes, key=lambda change: change.rank):
        finding = Finding(
            "page", step, a.id, b.id, what, "on the final page, ", Weight.FOLLOWS, Leeway.ANY,
            ("page", *spot), incidental=True,
        )  # fmt: skip
        is_text = isinstance(what.a, str) and isinstance(what.b, str)
        if is_text and not what.excuse and tell_their_own_time(what.a, what.b, (comparer.a, comparer.b)):
            finding.what = what._replace(excuse="noise")
        elif rank is _Rank.HIDDEN:
            # Closed panels are brought up to date at no fixed moment, in more ways than a few runs can show.
            finding.weight = Weight.HOUSEKEEPING
            finding.set_aside = "hidden in both runs" if variation else ""
        yield finding


class _Walk:
    def __init__(self, a: Page, b: Page, comparer: Comparer, variation: Variation) -> None:
        self._a, self._b, self._comparer, self._variation = a, b, comparer, variation
        self._entered = {a.tab}

    def changes(self) -> Iterator[_Change]:
        pending = [(self._a.document().root, self._b.document().root, (self._a.tab, self._b.tab))]
        while pending:
            a, b, frames = pending.pop()
            texts = (_sentence(a), _sentence(b)) if _has_text(a) or _has_text(b) else ("", "")
            is_sentence = None not in texts
            old, new = (texts[0] or "", texts[1] or "") if is_sentence else (_own_text(a), _own_text(b))
            seen = a.visible or b.visible
            name = "the text" if seen else f"the hidden text of {_label(b)}"
            changed = list(self._comparer.mismatches(old, new, name)) if old or new else []
            yield from (_Change(_Rank.TEXT if seen else _Rank.HIDDEN, (a, "text"), each) for each in changed)
            # The markup of a text that varies, such as a tip, varies with it.
            if is_sentence and self._variation.is_reworded(("page", a, "text"), old):
                continue
            if (a.attributes, a.state, a.visible) != (b.attributes, b.state, b.visible):
                for each in self._comparer.mismatches(_facts(a), _facts(b), ""):
                    named = each._replace(path=_label(b) + each.path)
                    yield _Change(_Rank.MARKUP if seen else _Rank.HIDDEN, (a, each.path), named)
            if is_sentence and any(not each.excuse for each in changed) and not differ_in_digits(old, new):
                continue
            pairs = list(_aligned(_children(a), _children(b)))
            yield from (_lone(a, x, y) for x, y in pairs if not (x and y))
            pending += self._held(a, b, frames)
            pending += [(x, y, frames) for x, y in reversed(pairs) if x and y]

    def _held(self, a: Element, b: Element, frames: _Frames) -> Iterator[tuple[Element, Element, _Frames]]:
        """The documents in two frames."""
        old, new = self._a.document(frames[0]).frames.get(a.id), self._b.document(frames[1]).frames.get(b.id)
        if old and new and old not in self._entered:
            self._entered.add(old)
            yield self._a.document(old).root, self._b.document(new).root, (old, new)


def _lone(parent: Element, a: Element | None, b: Element | None) -> _Change:
    only = a or b
    assert only
    seen = [each for each in (only, *only.elements()) if each.visible]
    text = _words(" ".join(_own_text(each) for each in seen if each.name not in _NOT_SHOWN))
    old, new = (ABSENT if each is None else text or _label(each) for each in (a, b))
    rank = _Rank.TEXT if text else _Rank.MARKUP if seen else _Rank.HIDDEN
    spot = (a,) if a else (parent, "more", _family(only))
    return _Change(rank, spot, Mismatch("the text" if text else "an element", old, new))


def _children(element: Element) -> list[Element]:
    shadow = [element.shadow_root] if element.shadow_root else []
    return [each for each in (*shadow, *element.child_elements) if each.name not in _NOT_SHOWN]


def _words(text: str) -> str:
    return " ".join(text.split())


def _has_text(element: Element) -> bool:
    return any(type(node) is Text and node.data.strip() for node in element.children)


def _own_text(element: Element) -> str:
    return _words("".join(node.data for node in element.children if type(node) is Text))


def _sentence(element: Element) -> str | None:
    """Its text with that of the markup within, if there is little enough to read as one."""
    pieces: list[str] = []
    pending = element.children[::-1]
    for _ in range(_MOST_IN_A_SENTENCE):
        if not pending:
            return _words("".join(pieces))
        if isinstance(node := pending.pop(), Text):
            pieces.append(node.data)
        elif node.name not in _NOT_SHOWN:
            pending += node.children[::-1]
    return None


def _family(element: Element) -> Hashable:
    names = element.attributes.get("id", ""), *element.attributes.get("class", "").split()[:1]
    return element.kind, *(name for name in names if name and not has_digit(name))


_KEYS: tuple[Callable[[Element], Hashable], ...] = (
    lambda element: (_family(element), element.text),
    _family,
    lambda element: element.kind,
)


def _aligned(a: Sequence[Element], b: Sequence[Element], level: int = 0) -> Iterator[_Pair]:
    """Those that agree in their text are paired first, then those between them by what they are."""
    if len(a) == len(b) and list(map(_family, a)) == list(map(_family, b)):
        yield from zip(a, b, strict=True)
    elif not (a and b) or level == len(_KEYS):
        yield from (*zip_longest(a, ()), *zip_longest((), b))
    else:
        matcher = SequenceMatcher(None, list(map(_KEYS[level], a)), list(map(_KEYS[level], b)))
        for tag, a1, a2, b1, b2 in matcher.get_opcodes():
            left, right = a[a1:a2], b[b1:b2]
            yield from zip(left, right, strict=True) if tag == "equal" else _aligned(left, right, level + 1)


def _label(element: Element) -> str:
    name = element.attributes.get("id")
    return f"#{name}" if name else ".".join([element.name, *element.attributes.get("class", "").split()[:2]])


def _facts(element: Element) -> dict[str, Json]:
    kept = {
        name: value for name, value in element.attributes.items() if not _GENERATED_ATTRIBUTES.fullmatch(name)
    }
    # Scripts leave an empty attribute behind, and add classes in any order.
    kept["style"] = _MEASURE.sub("…", kept.get("style", ""))
    kept["class"] = " ".join(sorted(kept.get("class", "").split()))
    return {**kept, "visible": element.visible, "value": element.value, "checked": element.checked}
