"""What an element can be known by: its name, its attributes, what holds it, and the words beside it."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple

from cdprecorder.replaying.steps.trees import Tree
from replay.trial.dom.tree import Element, Text

Trait = tuple[str, str, str]  # where it was seen, the name of an attribute or "", and a value

_WORD = re.compile(r"\w+")
_LONGEST_NAME = 120
_MOST_WORDS = 80  # more than that are the page, and no longer an element's surroundings
_ROWS = frozenset({"tr", "li", "article", "row", "listitem", "treeitem"})
_FIELDS = frozenset({"input", "textarea", "select"})
_BUTTON_TYPES = ("submit", "button", "reset")
_IMPLIED_ROLES = {"a": "link", "button": "button", "summary": "button"}
_PASSING = frozenset(
    {"style", "class", "tabindex", "aria-expanded", "aria-selected", "aria-checked", "aria-pressed", "disabled"}
)  # fmt: skip
_NAMING = ("id", "name", "role", "aria-label", "title", "href", "action")


class Profile(NamedTuple):
    element: Element
    name: str
    near: frozenset[str]  # the words of its row, or of the nearest thing around it that has any
    around: str  # their text, if it is short
    in_a_row: bool
    traits: frozenset[Trait]

    @property
    def own(self) -> frozenset[Trait]:
        return frozenset(each for each in self.traits if each[0] in ("own", "class"))


def role_of(element: Element) -> str:
    is_button = element.kind == "input" and element.attributes.get("type") in _BUTTON_TYPES
    return element.attributes.get("role") or _IMPLIED_ROLES.get("button" if is_button else element.kind, "")


def is_editable(element: Element) -> bool:
    return element.kind in _FIELDS or element.attributes.get("contenteditable", "false") != "false"


def words_in(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def shown_text(element: Element, most: int) -> str | None:
    """None if it has more than `most` characters."""
    pieces: list[str] = []
    pending: list[Element | Text] = [element]
    while pending:
        node = pending.pop()
        if isinstance(node, Text):
            pieces += (words := node.data.split())
            if (most := most - sum(map(len, words))) < 0:
                return None
        elif node.kind not in ("select", "textarea", "style", "script", "svg style"):
            shows = node.visible or not element.visible
            inside = [*(node.shadow_root.children if node.shadow_root else ()), *node.children]
            pending += (each for each in reversed(inside) if shows or isinstance(each, Element))
    return " ".join(pieces)


class Profiles:
    """Of the elements of one tree at one moment. `reword` turns a text of the recording into the replay's."""

    def __init__(self, tree: Tree, reword: Callable[[str], str] = str) -> None:
        self._tree, self._reword = tree, reword
        self._words: dict[int, frozenset[str] | None] = {}
        self._above: dict[int, frozenset[Trait]] = {}
        self._sorts_in, self._looks_in, self._text = (
            cache(self._count_sorts),
            cache(self._count_looks),
            cache(shown_text),
        )

    def of(self, element: Element) -> Profile:
        name = self._reword(self._name(element))
        holder = self._surroundings(element)
        near = ((holder and self._words_of(holder)) or frozenset()) - (self._words_of(element) or frozenset())
        attributes = element.attributes.items()
        traits = {
            ("name", "", name),
            ("own", "", element.kind),
            *(("own", key, self._reword(value)) for key, value in attributes if key not in _PASSING),
            *(("class", "", each) for each in element.attributes.get("class", "").split()),
            *(("within", "", each) for each in self._words_of(element) or ()),
            *(("near", "", each) for each in near),
            *self._lineage(self._tree.parent(element)),
        }
        around = (holder and self._text(holder, _LONGEST_NAME)) or ""
        return Profile(element, name, near, around, holder is not None and _is_row(holder), frozenset(traits))

    def _name(self, element: Element) -> str:
        said = element.attributes.get
        if element.kind in ("html", "body"):
            return ""
        if element.kind == "input" and said("type") in _BUTTON_TYPES:
            own = said("value")
        elif is_editable(element):
            around = (each for each in self._tree.ancestors(element) if each.kind == "label")
            label = self._labels.get(said("id")) or next(around, None)
            own = shown_text(label, _LONGEST_NAME) if label else ""
        else:
            own = shown_text(element, _LONGEST_NAME)
        name = said("aria-label") or own or said("placeholder") or said("title") or said("alt") or ""
        return " ".join(name.split())

    @cached_property
    def _labels(self) -> dict[str | None, Element]:
        labels = (each for each in reversed(self._tree.elements.values()) if each.kind == "label")
        return {each.attributes["for"]: each for each in labels if "for" in each.attributes}

    def _words_of(self, element: Element) -> frozenset[str] | None:
        if element.id not in self._words:
            text = shown_text(element, 8 * _MOST_WORDS)
            self._words[element.id] = None if text is None else frozenset(words_in(self._reword(text)))
        return self._words[element.id]

    def _surroundings(self, element: Element) -> Element | None:
        """Its row; else the nearest thing around it that has other words, or the card which that is part of."""
        own, nearest = self._words_of(element) or frozenset(), None
        for above in self._tree.ancestors(element):
            if (words := self._words_of(above)) is None or (nearest and self._has_twins_in(above, element)):
                break
            if words - own and _is_row(above):
                return above
            if words - own and (not nearest or self._is_repeated(above)):
                nearest = above
        return nearest

    def _is_repeated(self, element: Element) -> bool:
        parent = self._tree.parent(element)
        return parent is not None and self._sorts_in(parent)[_sort_of(element)] > 1

    def _count_sorts(self, parent: Element) -> Counter[tuple[str, ...]]:
        return Counter(map(_sort_of, parent.child_elements))

    def _has_twins_in(self, above: Element, element: Element) -> bool:
        return self._looks_in(above, element.kind)[_sort_of(element), self._words_of(element)] > 1

    def _count_looks(self, above: Element, kind: str) -> Counter[object]:
        return Counter(
            (_sort_of(each), self._words_of(each)) for each in above.elements() if each.kind == kind
        )

    def _lineage(self, element: Element | None) -> frozenset[Trait]:
        chain = []
        while element and element.id not in self._above:
            chain.append(element)
            element = self._tree.parent(element)
        traits = self._above[element.id] if element else frozenset()
        for each in reversed(chain):
            named = (item for item in each.attributes.items() if item[0] in _NAMING or item[0][:5] == "data-")
            traits = self._above[each.id] = traits.union(
                (("above", key, self._reword(value)) for key, value in named),
                (("above class", "", name) for name in each.attributes.get("class", "").split()[:2]),
            )
        return traits


def _is_row(element: Element) -> bool:
    return element.kind in _ROWS or element.attributes.get("role") in _ROWS


def _sort_of(element: Element) -> tuple[str, ...]:
    return element.kind, *element.attributes.get("class", "").split()[:1]
