"""What an element can be known by: its name, its attributes, what holds it, and the text beside it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

from cdprecorder.playback.steps.gist import AGE, WORD, letters_of, subject_of
from cdprecorder.playback.steps.trees import Tree
from replay.cassette.placeholders import PLACEHOLDER
from replay.trial.dom.tree import Element, Text

Trait = tuple[str, str, str]  # where it was seen, the name of an attribute or "", and a value

_CLOCK = r"\b\d?\d:\d\d:\d\d(?: ?[ap]m)?\b"
_TIME = re.compile(rf"{AGE.pattern}|{_CLOCK}|\b(?:today|yesterday)\b")
_STAMP = re.compile(rf"{AGE.pattern}|(?:\b(?:today|yesterday)\b.{{0,4}})?{_CLOCK}")
_ROW_CLASS = re.compile(r"(?:^|[\s_-])(?:row|card|item)(?:\s|$)")
_BADGE_CLASS = re.compile(r"(?i)badge|count")
_NUMBERED = re.compile(r"\D*(?:\d\d?\D+)*\d\d?\D*")
_LONGEST_NAME = 120
_LONGEST_SURROUNDINGS = 640  # more text than that is the page
_ROWS = frozenset({"tr", "li", "article", "row", "listitem", "treeitem"})
_DIALOGS = frozenset({"dialog", "alertdialog"})
_MOST_ICON_PARTS = 6
_TITLES = frozenset({"h2", "h3", "h4", "h5", "h6"})
_UNREAD = frozenset({"select", "textarea", "style", "script", "svg style"})
_FIELDS = frozenset({"input", "textarea", "select"})
_BUTTON_TYPES = ("submit", "button", "reset")
_IMPLIED_ROLES = {"a": "link", "button": "button", "summary": "button"}
_PASSING = ("style", "class", "tabindex", "disabled", "aria-expanded", "aria-selected", "aria-checked")
_NAMING = ("id", "name", "role", "aria-label", "title", "href", "action", "for", "onclick")


class Profile(NamedTuple):
    element: Element
    name: str
    near: frozenset[
        str
    ]  # the phrases of its row or card, or else of the nearest thing around it that has any
    unseen: frozenset[str]  # those hidden there, which a hover may show
    around: str  # their text, if it is short
    in_a_row: bool
    subjects: tuple[str, ...]  # of the texts that are shown around it, in order
    question: str  # what the dialog that holds it begins by saying
    traits: frozenset[Trait]

    @property
    def own(self) -> frozenset[Trait]:
        return frozenset(each for each in self.traits if each[0] in ("own", "class"))


def role_of(element: Element) -> str:
    is_button = element.kind == "input" and element.attributes.get("type") in _BUTTON_TYPES
    return element.attributes.get("role") or _IMPLIED_ROLES.get("button" if is_button else element.kind, "")


def is_editable(element: Element) -> bool:
    return element.kind in _FIELDS or element.attributes.get("contenteditable", "false") != "false"


def is_positional(trait: Trait) -> bool:
    """As `id=row-3` may be, on a page that numbers its rows afresh."""
    return _is_naming(trait[1]) and _NUMBERED.fullmatch(trait[2]) is not None


def _is_naming(attribute: str) -> bool:
    return attribute in _NAMING or attribute.startswith(("data-", "aria-"))


def _texts_in(element: Element, most: int, hidden_too: bool = False) -> list[str] | None:
    """None if they have more than `most` characters."""
    texts: list[str] = []
    pending: list[Element | Text] = [element]
    while pending:
        node = pending.pop()
        if isinstance(node, Text):
            texts += filter(None, [text := " ".join(node.data.split())])
            if (most := most - len(text)) < 0:
                return None
        elif node.kind not in _UNREAD:
            shows = node.visible or hidden_too or not element.visible
            inside = [*(node.shadow_root.children if node.shadow_root else ()), *node.children]
            if _BADGE_CLASS.search(node.attributes.get("class", "")) and node is not element:
                inside = [
                    each for each in inside if not (isinstance(each, Text) and each.data.strip().isdecimal())
                ]
            pending += (each for each in reversed(inside) if shows or isinstance(each, Element))
    return texts


def _short_text(element: Element) -> str:
    return " ".join(_texts_in(element, _LONGEST_NAME) or ())


def _is_row(element: Element) -> bool:
    has_title = element.kind != "body" and any(each.kind in _TITLES for each in element.child_elements)
    return has_title or element.kind in _ROWS or element.attributes.get("role") in _ROWS


def _icon_parts(element: Element) -> list[Element]:
    parts = list(islice(element.elements(), _MOST_ICON_PARTS + 1))
    return [each for each in parts if each is not element] if len(parts) <= _MOST_ICON_PARTS else []


def label_of(element: Element) -> str:
    """What it says other than by its text, as a picture does."""
    said = element.attributes.get
    symbol = (said("href") or said("xlink:href") or "") if element.name == "use" else ""
    return said("aria-label") or said("alt") or said("title") or symbol.rpartition("#")[2]


def _sort_of(element: Element) -> tuple[str, ...]:
    return element.kind, *element.attributes.get("class", "").split()[:1]


class Profiles:
    """Of the elements of one tree at one moment. `reword` turns a text of the recording into the replay's."""

    def __init__(self, tree: Tree, reword: Callable[[str], str] = str) -> None:
        self._tree, self._reword = tree, cache(reword)
        self._above: dict[int, frozenset[Trait]] = {}
        # Siblings ask the same of their ancestors.
        self._phrases, self._text = cache(self._read_phrases), cache(_short_text)
        self._sorts_in, self._looks_in = cache(self._count_sorts), cache(self._count_looks)
        self._is_row, self._subjects = cache(_is_row), cache(self._read_subjects)

    def of(self, element: Element) -> Profile:
        name, own = self._reword(self._name(element)), self._phrases(element) or frozenset()
        holder = self._surroundings(element)
        near = ((holder and self._phrases(holder)) or frozenset()) - own
        attributes = element.attributes.items()
        traits = {
            ("name", "", name),
            ("own", "", element.kind),
            *(("own", key, self._reword(value)) for key, value in attributes if key not in _PASSING),
            *(("class", "", each) for each in element.attributes.get("class", "").split()),
            *(
                ("class", "inside", each)
                for part in (() if name else _icon_parts(element))
                for each in part.attributes.get("class", "").split()
            ),
            *(("within", "", each) for each in own),
            *(("near", "", each) for each in near),
            *self._lineage(self._tree.parent(element)),
        }
        dialog = self._find_dialog(element)
        question = next(filter(letters_of, self._subjects(dialog)), "") if dialog else ""
        if not holder:
            return Profile(element, name, near, near, "", False, (), question, frozenset(traits))
        unseen, its_own = self._phrases(holder, True) or frozenset(), self._subjects(element)
        in_a_row = self._is_row(holder) or bool(_ROW_CLASS.search(holder.attributes.get("class", "")))
        subjects = tuple(each for each in self._subjects(holder) if each not in its_own)
        return Profile(
            element, name, near, unseen, self._text(holder), in_a_row, subjects, question, frozenset(traits)
        )

    def _find_dialog(self, element: Element) -> Element | None:
        holders = self._tree.ancestors(element)
        return next((each for each in holders if _DIALOGS & {each.kind, each.attributes.get("role")}), None)

    def _read_subjects(self, element: Element) -> list[str]:
        known = (
            text for text in _texts_in(element, _LONGEST_SURROUNDINGS) or () if not PLACEHOLDER.search(text)
        )
        return list(filter(None, map(subject_of, map(self._reword, known))))

    def _name(self, element: Element) -> str:
        said = element.attributes.get
        if element.kind in ("html", "body"):
            return ""
        if element.kind == "input" and said("type") in _BUTTON_TYPES:
            own = said("value")
        elif is_editable(element):
            around = (each for each in self._tree.ancestors(element) if each.kind == "label")
            label = self._labels.get(said("id")) or next(around, None)
            label = self._by_id.get(said("aria-labelledby")) or label
            own = _short_text(label) if label else ""
        else:
            own = _short_text(element)
        name = said("aria-label") or own or said("placeholder") or said("title") or said("alt") or ""
        name = name or next(filter(None, map(label_of, _icon_parts(element))), "")
        return " ".join(_STAMP.sub("", name).split()) or name.strip()

    @cached_property
    def _labels(self) -> dict[str | None, Element]:
        labels = (each for each in reversed(self._tree.elements.values()) if each.kind == "label")
        return {each.attributes["for"]: each for each in labels if "for" in each.attributes}

    @cached_property
    def _by_id(self) -> dict[str | None, Element]:
        return {
            each.attributes["id"]: each for each in self._tree.elements.values() if "id" in each.attributes
        }

    def _read_phrases(self, element: Element, hidden_too: bool = False) -> frozenset[str] | None:
        if (
            texts := _texts_in(element, _LONGEST_SURROUNDINGS * (8 if hidden_too else 1), hidden_too)
        ) is None:
            return None
        known = (_TIME.sub("", self._reword(text)) for text in texts if not PLACEHOLDER.search(text))
        return frozenset(" ".join(WORD.findall(text.casefold())) for text in known) - {""}

    def _surroundings(self, element: Element) -> Element | None:
        """Its row; else the nearest thing around it that has other text, or the item which that is part of."""
        own, nearest = self._phrases(element) or frozenset(), None
        for above in self._tree.ancestors(element):
            if (phrases := self._phrases(above)) is None:
                break
            if nearest and self._looks_in(above, element.kind)[self._look(element)] > 1:
                break
            if phrases - own and self._is_row(above):
                return above
            if phrases - own and (not nearest or self._is_repeated(above)):
                nearest = above
        return nearest

    def _is_repeated(self, element: Element) -> bool:
        parent = self._tree.parent(element)
        return parent is not None and self._sorts_in(parent)[_sort_of(element)] > 1

    def _count_sorts(self, parent: Element) -> Counter[tuple[str, ...]]:
        return Counter(map(_sort_of, parent.child_elements))

    def _look(self, element: Element) -> object:
        return _sort_of(element), self._phrases(element)

    def _count_looks(self, above: Element, kind: str) -> Counter[object]:
        return Counter(self._look(each) for each in above.elements() if each.kind == kind)

    def _lineage(self, element: Element | None) -> frozenset[Trait]:
        chain = []
        while element and element.id not in self._above:
            chain.append(element)
            element = self._tree.parent(element)
        traits = self._above[element.id] if element else frozenset()
        for each in reversed(chain):
            traits = self._above[each.id] = traits.union(self._as_an_ancestor(each))
        return traits

    def _as_an_ancestor(self, element: Element) -> Iterable[Trait]:
        for key, value in element.attributes.items():
            if key in _NAMING or key.startswith("data-"):
                yield "above", key, self._reword(value)
        for name in element.attributes.get("class", "").split()[:2]:
            yield "above class", "", name
