"""Which element of today's page is the one that a step reached.

A candidate must not contradict what made the element itself in the recording: its name, and the words that set it
apart from its look-alikes. Of those that remain it must be clearly the most alike, and be no more like another
element of the recording. An id is one trait among others, since a page may number its rows afresh.
"""

import re
from collections.abc import Callable, Iterable

from cdprecorder.replaying.steps.errors import Stuck
from cdprecorder.replaying.steps.traits import Profile, Profiles, Trait, is_editable, role_of, words_in
from cdprecorder.replaying.steps.trees import Tree
from replay.cassette.placeholders import PLACEHOLDER, could_have_been, is_redacted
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
# They change as time passes, and tell no row from another.
_OF_TIME = re.compile(
    r"just|now|ago|an?|few|less|than|about|today|yesterday|[ap]m|(?:sec(?:ond)?|min(?:ute)?|hour|day|week|month|year)s?|redacted"
)


class Sought:
    def __init__(self, tree: Tree, element: Element, reword: Callable[[str], str]) -> None:
        profiles = Profiles(tree, reword)
        self._element, self._role = element, role_of(element)
        self._peers = [profiles.of(each) for each in self._of_its_sort(tree, also=element)]
        self._profile = profile = next(each for each in self._peers if each.element is element)
        self._twins = [each for each in self._peers if each is not profile and _alike(profile, each)]
        shared = frozenset.intersection(*(each.near for each in self._twins)) if self._twins else profile.near
        self._telling = _lasting(profile.near - shared)
        self._namesakes = any(each.name != profile.name for each in self._twins)

    def __str__(self) -> str:
        return _describe(self._profile)

    def find(self, tree: Tree) -> Element:
        """Raises `Stuck` unless one element is it beyond doubt."""
        candidates = list(map(Profiles(tree).of, self._of_its_sort(tree)))
        # What only one of the two pages has, such as a random id, tells nothing.
        common = _all_traits(self._peers) & _all_traits(candidates)

        def distance(a: Profile, b: Profile) -> float:
            return sum(_WEIGHTS[each[0]] for each in (a.traits ^ b.traits) & common)

        def stuck(reason: str, among: Iterable[Profile]) -> Stuck:
            nearest = sorted(among, key=lambda each: distance(self._profile, each))[:_SHOWN]
            return Stuck(f"{self} {reason}", list(map(_describe, nearest)))

        fitting = [(distance(self._profile, each), each) for each in candidates if self._fits(each)]
        least = min((far for far, _ in fitting), default=0)
        best = [each for far, each in fitting if far < least + _MARGIN]
        rivals = [(distance(each, best[0]), each) for each in self._twins] if best else []
        if not best or any(far <= least - _MARGIN for far, _ in rivals):
            raise stuck("is not on the page", candidates)
        # Of elements that nothing tells apart, the position does, as long as there are as many as there were.
        equals = {each.element for far, each in rivals if far < least + _MARGIN} | {self._element}
        if len(equals) != len(best):
            raise stuck(
                f"is ambiguous: {len(best)} like it are on the page, and the recording had {len(equals)}",
                best,
            )
        in_order = [each.element for each in self._peers if each.element in equals]
        return best[in_order.index(self._element)].element

    def _of_its_sort(self, tree: Tree, also: Element | None = None) -> list[Element]:
        """A link may have become a button."""
        roles = ("button", "link") if self._role in ("button", "link") else (self._role or None,)
        return [
            each
            for each in tree.elements.values()
            if (each.kind == self._element.kind or role_of(each) in roles)
            and (each.visible or not self._element.visible or each is also)
        ]

    def _fits(self, candidate: Profile) -> bool:
        sought = self._profile
        if not _alike(sought, candidate) or (self._namesakes and not _same_name(sought.name, candidate.name)):
            return False
        # A word tells more than a number, which may be a count or an id that the site made.
        needed = set(filter(str.isalpha, self._telling))
        if not needed <= candidate.near or (self._telling and self._telling.isdisjoint(candidate.near)):
            return False
        row = set(filter(str.isalpha, _lasting(sought.near))) if sought.in_a_row else set()
        return (
            not row
            or 2 * len(row & candidate.near) > len(row)
            or (not self._twins and _same_id(sought, candidate))
        )


def _alike(sought: Profile, other: Profile) -> bool:
    a, b = sought.element.attributes, other.element.attributes
    if is_editable(sought.element):
        if a.get("type") in ("radio", "checkbox") and not sought.name and a.get("value") != b.get("value"):
            return False
        if (a.get("type") == "password") != (b.get("type") == "password"):
            return False
        if (
            a.get("name")
            and a["name"] == b.get("name")
            and a.get("type") not in ("radio", "checkbox", "submit", "button")
        ):
            return True  # under a new label it is still sent as the same field
    if sought.name or other.name:
        letters = _letters(sought.name)
        return _same_name(sought.name, other.name) or (bool(letters) and letters == _letters(other.name))
    return _same_id(sought, other) or 2 * len(_plain(sought) & _plain(other)) > len(_plain(sought))


def _same_name(recorded: str, name: str) -> bool:
    return (
        could_have_been(recorded, name) and bool(name)
        if is_redacted(recorded)
        else recorded.casefold() == name.casefold()
    )


def _same_id(a: Profile, b: Profile) -> bool:
    """An id with a digit may only be a position."""
    return any(
        key in _IDENTIFYING and not any(map(str.isdigit, value)) and len(value) > 1
        for _, key, value in a.own & b.own
    )


def _plain(profile: Profile) -> set[Trait]:
    """Its own traits, without the numbers in them."""
    return {(where, key, " ".join(_letters(value))) for where, key, value in profile.own}


def _letters(text: str) -> list[str]:
    """So `Cart (2)` is still `Cart (3)`."""
    return list(filter(str.isalpha, words_in(PLACEHOLDER.sub("", text))))


def _lasting(words: frozenset[str]) -> frozenset[str]:
    return frozenset(each for each in words if not _OF_TIME.fullmatch(each))


def _all_traits(profiles: list[Profile]) -> frozenset[Trait]:
    return frozenset[Trait]().union(*(each.traits for each in profiles))


def _describe(profile: Profile) -> str:
    """Nothing is cut short, which could leave part of a secret that the redactor would not know."""
    said = profile.element.attributes
    label = (
        f"#{said['id']}"
        if said.get("id")
        else "".join(f".{each}" for each in said.get("class", "").split()[:2])
    )
    name = f' "{profile.name}"' if profile.name else ""
    beside = f' in "{profile.around}"' if profile.around else ""
    return f"{profile.element.name}{label}{name}{beside}"
