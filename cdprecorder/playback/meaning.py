"""Whether a request to a model means what a recorded one did. All that no rule here excuses is a difference."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

from cdprecorder.playback import handles
from cdprecorder.playback.renaming import Renaming
from cdprecorder.playback.request_noise import CONSOLE_KEY, differ_only_in_time, lines_that_count
from replay.cassette.placeholders import OMITTED, PLACEHOLDER, is_redacted
from replay.cassette.records import Json, TargetOpened
from replay.diff.ids import IdPair, ids_in, is_id_key, looks_generated, looks_made_up
from replay.diff.values import ABSENT, Mismatch
from replay.trial.noise import Noise, has_digit
from replay.trial.trial import Trial
from replay.trial.values import opened

_WORD = re.compile(r"([A-Za-z0-9]+(?:[_-][A-Za-z0-9]+)*)")
_RECEIPT = r"(?i:order|booking|confirmation|reservation|receipt|ticket|transaction|invoice)"
_BEFORE_A_NUMBER = re.compile(
    rf"(?:/{_RECEIPT}s?/|[?&]{_RECEIPT}="
    rf"|{_RECEIPT}(?:\W{{0,2}}#|[ _]?(?i:id|number|no|ref|reference|code)\b[\\\"'.:=# ]*(?:is )?))$"
)
_BEFORE_A_CODE = re.compile(rf"{_RECEIPT}[: ]+$")
_AMOUNT = re.compile(r"\d+[A-Za-z]{1,3}")  # such as `24h`
_UNGUESSABLE = 16  # characters
_PICTURE = re.compile(r"(data:image/[\w+.-]+;base64,)?(?:[A-Za-z0-9+/=_-]{64,}|\[redacted\])")
_TOOL_RESULTS = ("tool", "function", "tool_result", "function_call_output", "custom_tool_call_output")
_HOLDS_A_RESULT = ("functionResponse", "function_response")
_DESCRIBES_AN_ELEMENT = frozenset({"role", "tag", "tagName", "tag_name"})


class Leaf(NamedTuple):
    """A line of text, or another plain value, of both requests."""

    path: str
    key: str
    old: Json
    new: Json
    from_a_tool: bool = False
    of_an_element: bool = False  # a field of an object that describes one

    @property
    def message(self) -> str:
        return self.path.partition("]")[0]


class Meaning:
    """Of the requests of one recording."""

    def __init__(self, trial: Trial, clocks: Sequence[tuple[Noise, Noise]]) -> None:
        """Each of `clocks` is one that a request may tell the time by, as it was then and as it is now."""
        self._trial, self._clocks = trial, clocks

    def difference(self, old: Json, new: Json, at: float, names: Renaming) -> Mismatch | None:
        """`names` learns this run's words on the way. `at` is when the recorded request was made."""
        leaves = list(_leaves(Leaf("request", "", old, new)))
        listings = {leaf.message for leaf in leaves if self._learn_handles(leaf, names)}
        if merged := _two_as_one(leaves):
            return Mismatch(merged.path, merged.old, names.hide(merged.new))
        for leaf in leaves:
            if leaf.old != leaf.new and not _is_picture(leaf):
                self._learn_ids(leaf, at, names, in_a_listing=leaf.message in listings)
        for leaf in leaves:
            if _is_picture(leaf):
                if leaf.message in listings:
                    names.pictures.add(hash(leaf.new))
                if leaf.old != leaf.new and hash(leaf.new) not in names.pictures:
                    lost = OMITTED in leaf.old
                    then = "a picture that needed --keep-screenshots" if lost else "one picture"
                    return Mismatch(leaf.path, then, "a picture" if lost else "another")
            elif not self._is_same(leaf, names):
                # What stands where a secret stood may be that secret.
                secret = is_redacted(names.carry(leaf.old)) and leaf.new is not ABSENT
                return Mismatch(leaf.path, leaf.old, "something else" if secret else names.hide(leaf.new))
        return None

    def _learn_handles(self, leaf: Leaf, names: Renaming) -> bool:
        """Returns whether it lists an element or a tab."""
        if type(leaf.old) not in (str, int) or type(leaf.new) is not type(leaf.old) or _is_picture(leaf):
            return False
        old, new = str(leaf.old), str(leaf.new)
        if leaf.of_an_element and handles.names_an_element(leaf.key):
            names.add_element(old, new)
            return True
        labels = list(zip(handles.LABEL.finditer(old), handles.LABEL.finditer(new), strict=False))
        for pair in labels:
            names.add_element(*map(handles.handle_in, pair))
        tabs = [
            (before, after)
            for lead, before, after in (_words(old, new) if self._tab_names.search(old) else ())
            if self._tab_names.fullmatch(before) and len(before) == len(after)
            if handles.BEFORE_A_TAB.search(lead or f"{leaf.key}:")
        ]
        for before, after in tabs:
            names.add_id(before, after)
        return bool(labels or tabs)

    @cached_property
    def _tab_names(self) -> re.Pattern[str]:
        """Agents shorten a tab's id at either end."""
        tabs = {each.target for each in self._trial.records(TargetOpened) if each.type == "page"}
        parts = {part for tab in tabs for size in (4, 6, 8, 32) for part in (tab[:size], tab[-size:])}
        return re.compile(rf"\b(?:{'|'.join(map(re.escape, parts)) or '(?!)'})\b")

    def _learn_ids(self, leaf: Leaf, at: float, names: Renaming, *, in_a_listing: bool) -> None:
        """Only from what the site said. Another id in the user's words is another task."""
        if type(leaf.old) not in (str, int) or type(leaf.new) is not type(leaf.old):
            return
        old, new = str(leaf.old), str(leaf.new)
        if leaf.from_a_tool and is_id_key(leaf.key) and self._was_made(IdPair(old, new, leaf.key)):
            names.add_id(old, new, leaf.key)
        elif leaf.from_a_tool or in_a_listing:
            for lead, before, after in _words(old, new):
                if before == after or not self._are_ids(lead, at, before, after):
                    continue
                if leaf.from_a_tool or handles.LABEL.search(old) or self._was_shown(before, at):
                    names.add_id(before, after)

    def _are_ids(self, lead: str, at: float, *words: str) -> bool:
        if all(has_digit(word) and not _AMOUNT.fullmatch(word) for word in words) and _BEFORE_A_NUMBER.search(
            lead
        ):
            return True
        if all(map(looks_generated, words)) and _BEFORE_A_CODE.search(lead):
            return True
        if all(self._clocks[0][0].skeleton(word) == "<id>" and len(word) >= _UNGUESSABLE for word in words):
            return True
        # A postcode or a product's name looks made up too, so a write has to have brought it.
        writes = [effect.at for effect in self._trial.effects if effect.writes and effect.at < at]
        return bool(writes) and all(map(looks_made_up, words)) and not self._was_shown(words[0], min(writes))

    def _was_made(self, pair: IdPair) -> bool:
        """An order's id is new in each run. A product's is data."""
        if is_redacted(pair.old):
            return False
        trial = self._trial
        return pair.is_of_a_receipt() or any(
            pair.is_made_by(" ".join([call.name, *writes]))
            for call in trial.calls
            if pair.old in ids_in(call.output) - ids_in(call.input)
            if (writes := [effect.target for effect in trial.effects_of(call) if effect.writes])
        )

    def _was_shown(self, word: str, at: float) -> bool:
        if any(word in page.url for page in self._trial.navigations if page.at <= at):
            return True
        page = self._trial.page(at)
        return page is not None and word in page.text()

    def _is_same(self, leaf: Leaf, names: Renaming) -> bool:
        old, new = leaf.old, leaf.new
        within = "" if leaf.from_a_tool else "click"  # a result's `id` is the site's
        if handles.names_an_element(leaf.key, within) and (str(old), str(new)) in names.ever:
            return True
        if isinstance(old, str) and isinstance(new, str) and old != new:
            old = _with_new_handles(old, new, names)
        if type(old) in (str, int):
            old = names.carry(old, leaf.key)
        if old == new:
            return isinstance(old, bool) == isinstance(new, bool)
        if type(old) not in (str, int, float) or type(new) not in (str, int, float):
            return False
        if is_redacted(old):
            return _learn_secrets(old, str(new), names)
        return type(old) is type(new) and any(
            differ_only_in_time(str(old), str(new), runs) for runs in self._clocks
        )


def _leaves(at: Leaf) -> Iterator[Leaf]:
    old, new = opened(at.old), opened(at.new)
    if isinstance(old, dict) and isinstance(new, dict):
        from_a_tool = at.from_a_tool or old.get("role") in _TOOL_RESULTS or old.get("type") in _TOOL_RESULTS
        from_a_tool = from_a_tool or at.key in _HOLDS_A_RESULT
        of_an_element = from_a_tool and not _DESCRIBES_AN_ELEMENT.isdisjoint(old)
        for name in old | new:
            if not (from_a_tool and CONSOLE_KEY.fullmatch(name)):
                sides = old.get(name, ABSENT), new.get(name, ABSENT)
                yield from _leaves(Leaf(f"{at.path}.{name}", name, *sides, from_a_tool, of_an_element))
    elif isinstance(old, list) and isinstance(new, list):
        for place, sides in enumerate(zip_longest(old, new, fillvalue=ABSENT)):
            yield from _leaves(Leaf(f"{at.path}[{place}]", at.key.removesuffix("s"), *sides, at.from_a_tool))
    elif isinstance(old, str) and isinstance(new, str) and "\n" in old + new:
        for sides in zip_longest(lines_that_count(old), lines_that_count(new), fillvalue=ABSENT):
            yield Leaf(at.path, "", *sides, at.from_a_tool)
    else:
        yield at


def _two_as_one(leaves: Sequence[Leaf]) -> Leaf | None:
    """Where a listing gives one number to elements that had two."""
    before: dict[tuple[str, str], str] = {}
    for leaf in leaves:
        if isinstance(leaf.old, str) and isinstance(leaf.new, str) and not _is_picture(leaf):
            for pair in zip(handles.LABEL.finditer(leaf.old), handles.LABEL.finditer(leaf.new), strict=False):
                old, new = map(handles.handle_in, pair)
                if before.setdefault((leaf.path, new), old) != old:
                    return leaf
    return None


def _is_picture(leaf: Leaf) -> bool:
    found = [isinstance(side, str) and _PICTURE.fullmatch(side) for side in (leaf.old, leaf.new)]
    return all(each and (each[1] or leaf.key == "data") for each in found)


def _words(old: str, new: str) -> Iterator[tuple[str, str, str]]:
    """The words in the same place of both, after the text that leads up to them."""
    before, after = _WORD.split(old), _WORD.split(new)
    for place in range(1, len(before) if len(before) == len(after) else 0, 2):
        yield "".join(before[max(0, place - 7) : place]), before[place], after[place]


def _with_new_handles(old: str, new: str, names: Renaming) -> str:
    may_mention = (handles.OF_A_MOVE.search(old) and not handles.LABEL.search(old)) or any(
        line in new for line in names.reworded
    )
    forms = handles.LABEL_OR_MENTION if may_mention else handles.LABEL
    others = map(handles.handle_in, forms.finditer(new))

    def renamed(found: re.Match[str]) -> str:
        pair = handles.handle_in(found), next(others, "")
        return handles.with_handle(found, pair[1]) if pair in names.ever else found[0]

    return forms.sub(renamed, old)


def _learn_secrets(old: str, new: str, names: Renaming) -> bool:
    """A placeholder stands for one word, so that it cannot swallow a difference beside it."""
    parts = PLACEHOLDER.split(old)
    numbers = parts[1::2]
    found = all(numbers) and re.fullmatch(r"(\S+?)".join(map(re.escape, parts[::2])), new)
    if not found:
        return False
    pairs = zip(numbers, found.groups(), strict=True)
    return all(names.secrets.setdefault(number, value) == value for number, value in pairs)
