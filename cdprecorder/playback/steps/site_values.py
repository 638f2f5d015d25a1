"""Ids and tokens that the site showed the agent, and what it shows in their place today."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain, pairwise

from cdprecorder.playback.plan import given_by
from cdprecorder.playback.steps.trees import Tree
from cdprecorder.playback.values import NUMBERED_THING, Translator
from replay.cassette.placeholders import PLACEHOLDER
from replay.cassette.records import Action, Json
from replay.diff.ids import differing_ids, looks_generated
from replay.text.urls import path_and_query
from replay.trial.dom.tree import Text
from replay.trial.requests import READ_METHODS
from replay.trial.steps import Step, time_of
from replay.trial.trial import Trial

_VALUE = re.compile(r"\[redacted:\d+\]|(?<![\w-])(?=[\w-]*\d)[\w-]+")
_NAMES_A_CODE = re.compile(r"(?i)code|token|nonce|\bpin\b|otp")
_ADDRESSES = ("href", "action", "url")
_DISTINCT_LENGTH = 4

Texts = dict[str, set[str]]  # by the sort of place in which they stand
Numbers = dict[str, set[str]]  # by what they are the numbers of, such as `order`


def _texts(tree: Tree, url: str) -> Texts:
    texts: Texts = defaultdict(set, {"url": {path_and_query(url)}})
    for element in tree.elements.values():
        said = element.attributes
        place = _VALUE.sub("", f"{element.kind} {said.get('id', '')} {said.get('name', '')}")
        for name, value in said.items():
            if name not in ("style", "class"):
                texts[f"{place} {name}"].add(path_and_query(value) if value.startswith("http") else value)
        if "value" in element.state and "readonly" in said:
            texts[place].add(str(element.state["value"]))
        if element.visible:
            texts[place].update(child.data.strip() for child in element.children if type(child) is Text)
    return texts


def _pattern(shape: str) -> re.Pattern[str]:
    """Each value but the last ends at the first sign of what follows, or a path's numbers would take ages."""
    first, *between, last = shape.split("\0")
    values = (rf"([^\s/?&{re.escape(text[:1])}]++){re.escape(text)}" for text in between)
    return re.compile(rf"{re.escape(first)}{''.join(values)}([^\s/?&]+){re.escape(last)}")


def _numbers(texts: Texts) -> Numbers:
    numbers: Numbers = {}
    for thing, _, number in NUMBERED_THING.findall("\n".join(chain.from_iterable(texts.values()))):
        numbers.setdefault(thing.casefold(), set()).add(number)
    return numbers


class SiteValues:
    def __init__(
        self, trial: Trial, steps: Sequence[Step], translator: Translator, protect: Callable[[Json], None]
    ) -> None:
        """`protect` keeps a value out of the new cassette."""
        self._translator, self._protect = translator, protect
        self._used_by = {step.id: set(_VALUE.findall(_without_origins(step))) for step in steps}
        # `Cancel BK-4821` may stand where another booking stood, so only a write says that it is the same.
        names = (f"{step.text} {step.name}" for step in steps if isinstance(step, Action))
        self._in_names = set(filter(looks_generated, _VALUE.findall(" ".join(names))))
        writes = [each.sent.at for each in trial.requests if each.method not in READ_METHODS]
        self._after_a_write = {
            step.id
            for last, step in pairwise(steps)
            if any(time_of(last) <= at < time_of(step) for at in writes)
        }
        self._writing = {last.id for last, step in pairwise(steps) if step.id in self._after_a_write}
        self._shown: tuple[Numbers, Numbers] = {}, {}  # before the last step, then and now

    def learn(self, step: Step, then: tuple[Tree, str], now: tuple[Tree, str]) -> None:
        """From the page before `step` and its URL, for that step and the later ones."""
        wanted = set().union(*self._used_by.values())
        del self._used_by[step.id]
        if not (wanted or step.id in self._after_a_write or step.id in self._writing):
            return
        old, new = _texts(*then), _texts(*now)
        earlier, self._shown = self._shown, (_numbers(old), _numbers(new))
        if step.id in self._after_a_write:
            self._learn_made(earlier, self._shown)
            wanted |= self._in_names
        for place in old.keys() & new.keys():
            gone, come = old[place] - new[place], new[place] - old[place]
            shapes = defaultdict(list)
            for text in gone:
                shapes[_VALUE.sub("\0", text)].append(text)
            for shape, texts in shapes.items():
                if len(texts) == 1 and not wanted.isdisjoint(_VALUE.findall(texts[0])):
                    found = list(filter(None, map(_pattern(shape).fullmatch, come)))
                    if len(found) == 1:
                        self._pair(place, texts[0], found[0], wanted)

    def _learn_made(self, earlier: tuple[Numbers, Numbers], later: tuple[Numbers, Numbers]) -> None:
        """If a write brought up one order in each run, it made them."""
        for thing in later[0].keys() & later[1].keys():
            old, new = (
                after[thing] - before.get(thing, set()) for before, after in zip(earlier, later, strict=True)
            )
            if len(old) == len(new) == 1 and old != new:
                self._translator.renumber(thing, *old, *new)

    def _pair(self, place: str, text: str, today: re.Match[str], wanted: set[str]) -> None:
        ids = {pair.old for pair in differing_ids(text, today[0])}
        for old, new in zip(_VALUE.finditer(text), today.groups(), strict=True):
            if old[0] == new or old[0] not in wanted:
                continue
            if secret := PLACEHOLDER.fullmatch(old[0]):
                if self._translator.expects(secret[1]):
                    self._protect({"token": new})
                    self._translator.entrust(secret[1], new)
            elif place.endswith(_ADDRESSES):
                # `orders/7` has become `orders/8`, which says nothing of `page/7`.
                lead = (
                    re.search(r"[\w-]*[/=]$", text[: old.start()]) if len(old[0]) < _DISTINCT_LENGTH else None
                )
                if lead or len(old[0]) >= _DISTINCT_LENGTH:
                    self._translator.rename(
                        (lead[0] if lead else "") + old[0], (lead[0] if lead else "") + new
                    )
            elif old[0] in ids or _NAMES_A_CODE.search(f"{place} {text}"):
                self._translator.ids.add(old[0], new)


def _without_origins(step: Step) -> str:
    return re.sub(r"https?://[^/\s\"]+", "", json.dumps(given_by(step), ensure_ascii=False))
