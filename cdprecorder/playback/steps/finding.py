"""Which element of today's page is the one that a step reached.

A candidate must not contradict what made the element itself in the recording: its name, and the text that set it
apart from its look-alikes. Of those that remain it must be clearly the most alike, and be no more like another
element of the recording.
"""

import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import compress

from cdprecorder.playback.steps.errors import Stuck
from cdprecorder.playback.steps.gist import gist_of, letters_of
from cdprecorder.playback.steps.marks import marks_of
from cdprecorder.playback.steps.traits import (
    Profile,
    Profiles,
    Trait,
    is_editable,
    is_positional,
    role_of,
)
from cdprecorder.playback.steps.trees import Tree
from replay.cassette.placeholders import could_have_been, is_redacted
from replay.trial.dom.tree import Element

_WEIGHTS = {
    "name": 4.0,
    "own": 2.0,
    "near": 2.0,
    "within": 1.0,
    "above": 1.0,
    "class": 0.5,
    "above class": 0.25,
}
_MARGIN = 0.5  # in weight; a class that an ancestor has gained decides nothing
_SHOWN = 3
_IDENTIFYING = ("id", "name", "href", "data-testid", "data-test", "data-cy")
_MADE_UP = re.compile(r"[\w-]*\d[\w-]*|[:«]r\w+[:»]")
_CHOICES = ("radio", "checkbox", "submit", "button")  # several of which share a `name`


class Sought:
    def __init__(self, tree: Tree, element: Element, reword: Callable[[str], str]) -> None:
        self._element, self._role = element, role_of(element)
        self._tree, self._reword = tree, reword
        self._peers = list(map(Profiles(tree, reword).of, self._of_its_sort(tree)))
        self._profile = profile = next(each for each in self._peers if each.element is element)
        self._twins = twins = [each for each in self._peers if each is not profile and _alike(profile, each)]
        self._has_namesakes = any(each.name != profile.name for each in twins)
        # Numbers may be counts or prices, so they must be the same only where no word told two rows apart.
        words = _wording(profile.near)
        rivals = [(each.near, _wording(each.near)) for each in twins if each.name == profile.name]
        self._words = set[str]().union(*(words - theirs for _, theirs in rivals))
        self._phrases = set[str]().union(*(profile.near - near for near, theirs in rivals if words <= theirs))
        # A row is about the first thing that it says, unless its look-alikes all say that too.
        said = [
            each
            for each in profile.subjects
            if not (twins and all(each in other.subjects for other in twins))
        ]
        self._subject = next(filter(_has_letters, said), "") if profile.in_a_row else ""

    def __str__(self) -> str:
        return _describe(self._profile)

    def find(self, tree: Tree) -> Element:
        """Raises `Stuck` unless one element is it beyond doubt."""
        sought, candidates = self._profile, list(map(Profiles(tree).of, self._of_its_sort(tree)))
        # What only one of the two pages has, such as a random id, tells nothing.
        common = _all_traits(self._peers) & _all_traits(candidates)
        positions = set(filter(is_positional, common))
        distance = partial(_distance, common - positions)
        fitting = [(distance(sought, each), each) for each in candidates if self._fits(each)]
        least = min((far for far, _ in fitting), default=0)
        best = [each for far, each in fitting if far < least + _MARGIN]
        rivals = [(distance(each, best[0]), each) for each in self._twins] if best else []
        if not best or any(far <= least - _MARGIN for far, _ in rivals):
            candidates.sort(key=partial(_distance, common, sought))
            raise Stuck(f"{self} is not on the page", list(map(_describe, candidates[:_SHOWN])))
        # Of elements that nothing else tells apart the position does, if there are as many as there were.
        equals = {each.element for far, each in rivals if far < least + _MARGIN and self._fits(each)} | {
            self._element
        }
        in_order = [each.element for each in self._peers if each.element in equals]
        if len(in_order) > 1:
            in_order, best = self._by_marks(in_order, best, tree)
        if len(in_order) != len(best):
            counts = f"the page has {len(best)} like it, and the recording had {len(in_order)}"
            raise Stuck(f"{self} is ambiguous: {counts}", list(map(_describe, best[:_SHOWN])))
        numbered = [each for each in best if each.traits & positions == sought.traits & positions]
        return (numbered[0] if len(numbered) == 1 else best[in_order.index(self._element)]).element

    def _by_marks(
        self, equals: list[Element], best: list[Profile], tree: Tree
    ) -> tuple[list[Element], list[Profile]]:
        """Those of each page that their marks do not tell from the one that is sought."""
        then, now = (
            marks_of(self._tree, equals, self._reword),
            marks_of(tree, [each.element for each in best]),
        )
        mine = then[equals.index(self._element)]
        counted = (set[str]().union(*then) & set[str]().union(*now)) - set.intersection(*then)
        words = _without_numbers(mine) - set.intersection(*map(_without_numbers, then))
        left = [
            each
            for each, marks in zip(best, now, strict=True)
            if marks & counted == mine & counted and words <= _without_numbers(marks)
        ]
        if not left:
            raise Stuck(f"{self} is not on the page", list(map(_describe, best[:_SHOWN])))
        same = (marks & counted == mine & counted and words <= _without_numbers(marks) for marks in then)
        return list(compress(equals, same)), left

    def _of_its_sort(self, tree: Tree) -> list[Element]:
        """A link may have become a button."""
        roles = ("button", "link") if self._role in ("button", "link") else (self._role or None,)
        return [
            each
            for each in tree.elements.values()
            if (each.visible or not self._element.visible)
            and (each.kind == self._element.kind or role_of(each) in roles)
        ]

    def _fits(self, candidate: Profile) -> bool:
        sought, near = self._profile, candidate.near | candidate.unseen
        if not _alike(sought, candidate) or (self._has_namesakes and not _same_name(sought, candidate)):
            return False
        if not _is_named_as(sought, candidate) or _leads_elsewhere(sought, candidate):
            return False
        if not (self._words <= (words := _wording(near)) and self._phrases <= near):
            return False
        if sought.question and candidate.question and sought.question != candidate.question:
            return False
        # Every row may have the same test id, but no two elements have the same id.
        if not sought.in_a_row or (not self._twins and _same_id(sought, candidate, ("id", "name", "href"))):
            return True
        if self._subject and self._subject not in candidate.subjects:
            return False
        row = _wording(sought.near)
        return not row or 2 * len(row & words) > len(row)


def _distance(counted: frozenset[Trait], a: Profile, b: Profile) -> float:
    return sum(_WEIGHTS[where] for where, _, _ in (a.traits ^ b.traits) & counted)


def _alike(sought: Profile, other: Profile) -> bool:
    a, b = sought.element.attributes, other.element.attributes
    if is_editable(sought.element):
        if (a.get("type") == "password") != (b.get("type") == "password"):
            return False
        if a.get("type") not in _CHOICES and a.get("name") and a["name"] == b.get("name"):
            return True  # under a new label it is still sent as the same field
        if a.get("type") == "radio" and not sought.name and a.get("value") != b.get("value"):
            return False
        if (
            a.get("type") == "checkbox"
            and not sought.name
            and _differ(a.get("value", ""), b.get("value", ""))
        ):
            return False
    if sought.name or other.name:
        return _same_name(sought, other) or "" != letters_of(sought.name) == letters_of(other.name)
    if _same_id(sought, other):
        return True
    # It may have gained a class or lost one. With another in its place, it is another icon.
    mine, theirs = _plain(sought), _plain(other)
    lost, gained = ({(where, key) for where, key, _ in each} for each in (mine - theirs, theirs - mine))
    is_other = any(where == "class" or key in _IDENTIFYING for where, key in lost & gained)
    return not is_other and 2 * len(mine & theirs) > len(mine)


def _is_named_as(sought: Profile, other: Profile) -> bool:
    """`Seat 12A` looks like `Seat 30F`, and is not it."""
    field = is_editable(sought.element) and sought.element.attributes.get("type") not in _CHOICES
    return field or _same_name(sought, other) or gist_of(sought.name) == gist_of(other.name)


def _leads_elsewhere(sought: Profile, other: Profile) -> bool:
    """As `/users/ada/delete` and `/users/bob/delete` do. An address of another shape has only moved."""
    a, b = (
        next((re.split("[?#]", value)[0] for _, key, value in each.own if key == "href"), "").split("/")
        for each in (sought, other)
    )
    if len(a) != len(b) or any(map(is_redacted, a)):
        return False
    return any(x == y and _has_letters(x) for x, y in zip(a, b, strict=True)) and any(map(_differ, a, b))


def _differ(a: str, b: str) -> bool:
    """In words that are no ids."""
    return a != b and not (_MADE_UP.search(a) and _MADE_UP.search(b))


def _has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def _same_name(sought: Profile, other: Profile) -> bool:
    if is_redacted(sought.name):
        return bool(other.name) and could_have_been(sought.name, other.name)
    return sought.name.casefold() == other.name.casefold()


def _same_id(a: Profile, b: Profile, keys: tuple[str, ...] = _IDENTIFYING) -> bool:
    shared = (value for _, key, value in a.own & b.own if key in keys)
    return any(len(value) > 1 and not _MADE_UP.search(value) for value in shared)


def _plain(profile: Profile) -> set[Trait]:
    return {(where, key, _MADE_UP.sub("", value)) for where, key, value in profile.own}


def _wording(phrases: Iterable[str]) -> set[str]:
    return set(map(letters_of, phrases)) - {""}


def _without_numbers(marks: Iterable[str]) -> set[str]:
    return {" ".join(_MADE_UP.sub("", each).split()) for each in marks} - {""}


def _all_traits(profiles: list[Profile]) -> frozenset[Trait]:
    return frozenset[Trait]().union(*(each.traits for each in profiles))


def _describe(profile: Profile) -> str:
    """Nothing is cut short, which could leave part of a secret that the redactor would not know."""
    said = profile.element.attributes
    classes = "".join(f".{each}" for each in said.get("class", "").split()[:2])
    name = f' "{profile.name}"' if profile.name else ""
    beside = f' in "{profile.around}"' if profile.around else ""
    return f"{profile.element.name}{'#' + said['id'] if said.get('id') else classes}{name}{beside}"
