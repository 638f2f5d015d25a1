"""Ids and tokens that the site showed the agent, and what it shows in their place today."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Sequence

from cdprecorder.replaying.plan import given_by
from cdprecorder.replaying.steps.trees import Tree
from cdprecorder.replaying.values import Translator
from replay.cassette.placeholders import PLACEHOLDER
from replay.cassette.records import Action, Json
from replay.diff.ids import differing_ids
from replay.trial.dom.tree import Text
from replay.trial.steps import Step
from replay.urls import path_and_query

_VALUE = re.compile(r"\[redacted:\d+\]|(?<![\w-])(?=[\w-]*\d)[\w-]+")
_NAMES_A_CODE = re.compile(r"(?i)code|token|nonce|\bpin\b|otp")
_ADDRESSES = ("href", "action", "url")
_DISTINCT_LENGTH = 4

Texts = dict[str, set[str]]  # by the sort of place in which they stand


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


class SiteValues:
    def __init__(
        self, steps: Sequence[Step], translator: Translator, protect: Callable[[Json], None]
    ) -> None:
        """`protect` keeps a value out of the new cassette."""
        self._translator, self._protect = translator, protect
        self._used_by = {step.id: set(_VALUE.findall(_without_origins(step))) for step in steps}

    def learn(self, step: Step, then: tuple[Tree, str], now: tuple[Tree, str]) -> None:
        """From the page before `step` and its URL, for that step and the later ones."""
        wanted = set().union(*self._used_by.values())
        del self._used_by[step.id]
        if not wanted:
            return
        old, new = _texts(*then), _texts(*now)
        for place in old.keys() & new.keys():
            gone, come = old[place] - new[place], new[place] - old[place]
            shapes = defaultdict(list)
            for text in gone:
                shapes[_VALUE.sub("\0", text)].append(text)
            for shape, texts in shapes.items():
                if len(texts) == 1 and not wanted.isdisjoint(_VALUE.findall(texts[0])):
                    pattern = re.compile(r"([^\s/?&]+)".join(map(re.escape, shape.split("\0"))))
                    if len(found := list(filter(None, map(pattern.fullmatch, come)))) == 1:
                        self._pair(place, texts[0], found[0], wanted)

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
    named = [step.text, step.name] if isinstance(step, Action) else []
    return re.sub(r"https?://[^/\s\"]+", "", json.dumps([given_by(step), named], ensure_ascii=False))
