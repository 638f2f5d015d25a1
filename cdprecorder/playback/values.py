"""Turning what a recording sent into what its replay should send."""

import json
import re
from collections.abc import Collection, Mapping

from cdprecorder.playback.steps.errors import Stuck
from replay.cassette.placeholders import PLACEHOLDER, placeholder
from replay.cassette.records import Json
from replay.diff.ids import IdMap, differing_ids
from replay.errors import InputError
from replay.trial.noise import move_origin

# `Order #7` and `orders/7`, but neither `Pay $7` nor `Delete 7 files`.
NUMBERED_THING = re.compile(r"\b([^\W\d_]+?)(s?(?:/|:? ?#?))(?<![^\W\d_])(\d+)\b(?![.,:/-]\d| [a-z]{3,}s\b)")


class Translator:
    """Moves URLs to the new site, carries new ids along, and fills in secrets."""

    def __init__(self, old_sites: Collection[str], new_site: str, secrets: Mapping[str, str]) -> None:
        self.ids = IdMap()
        self._old_sites, self._new_site = old_sites, new_site
        self._secrets = dict(secrets)  # by placeholder number
        self._for_the_site: set[str] = set()  # those that the user did not name, which go nowhere else
        self._expected: set[str] = set()  # those that the site will show
        self._renamed: dict[str, str] = {}
        self._renumbered: dict[tuple[str, str], str] = {}  # by what it is the number of, and the old number

    @property
    def secrets(self) -> list[str]:
        return [value for value in self._secrets.values() if not PLACEHOLDER.fullmatch(value)]

    def knows(self, number: str) -> bool:
        return number in self._secrets

    def expect(self, number: str) -> None:
        self._expected.add(number)

    def expects(self, number: str) -> bool:
        return number in self._expected

    def entrust(self, number: str, value: str) -> None:
        self._secrets[number] = value
        self._for_the_site.add(number)

    def rename(self, old: str, new: str) -> None:
        """For a part of an address."""
        self._renamed[old] = new

    def renumber(self, thing: str, old: str, new: str) -> None:
        """Order 7 is now order 8, which says nothing of room 7."""
        self._renumbered[thing.casefold(), old] = new

    def learn(self, old_result: Json, new_result: Json) -> None:
        for old, new, _ in differing_ids(old_result, new_result):
            self.ids.add(old, new)

    def check(self, value: Json, where: str) -> None:
        for found in PLACEHOLDER.finditer(json.dumps(value)):
            if not found[1]:
                raise InputError(f"{where} was recorded without its payload, so it cannot be replayed")
            if not (self.knows(found[1]) or self.expects(found[1])):
                raise InputError(
                    f"{where} needs the value of {found[0]}; put it in a variable and pass --value {found[1]}=VARIABLE"
                )

    def translate(self, value: Json) -> Json:
        return self._fill(self.ids.carry(value))

    def give(self, value: Json, origin: str) -> Json:
        """As `translate`, for a page of that origin. Raises `Stuck` for a secret that it must not have."""
        for found in PLACEHOLDER.finditer(json.dumps(value)):
            if not self.knows(found[1]):
                raise Stuck(
                    f"the site has not shown a value in the place of {found[0]}; pass --value {found[1]}=VARIABLE"
                )
            if found[1] in self._for_the_site and self._old_sites and origin != self._new_site:
                raise Stuck(
                    f"{found[0]} would go to {origin or 'an unknown page'}, not to {self._new_site}; "
                    f"to allow that, pass --value {found[1]}=VARIABLE"
                )
        return self.translate(value)

    def carry(self, text: str) -> str:
        """As the site would show it today, but for its secrets."""
        text = self._moved(self.ids.carry(text))
        return NUMBERED_THING.sub(self._with_new_number, text) if self._renumbered else text

    def _with_new_number(self, found: re.Match[str]) -> str:
        thing, between, old = found.groups()
        return thing + between + self._renumbered.get((thing.casefold(), old), old)

    def _moved(self, text: str) -> str:
        for old_site in self._old_sites:
            text = move_origin(text, old_site, self._new_site)
        if self._renamed:
            parts = "|".join(map(re.escape, self._renamed))
            text = re.sub(rf"(?<![\w:.-])(?:{parts})(?![\w-])", lambda found: self._renamed[found[0]], text)
        return text

    def _fill(self, value: Json, escaped: bool = False) -> Json:
        if isinstance(value, dict):
            # A model's `arguments` are JSON inside a string.
            return {name: self._fill(item, name == "arguments") for name, item in value.items()}
        if isinstance(value, list):
            return list(map(self._fill, value))
        if not isinstance(value, str):
            return value
        value = self._moved(value)
        secrets = {
            number: json.dumps(text)[1:-1] if escaped else text for number, text in self._secrets.items()
        }
        return PLACEHOLDER.sub(lambda found: secrets.get(found[1], found[0]), value)

    def hide(self, value: Json) -> Json:
        """With the placeholders back in place of their values, so that it can be shown."""
        return with_placeholders(value, self._secrets)


def with_placeholders(value: Json, secrets: Mapping[str, str]) -> Json:
    """`secrets` are by placeholder number."""
    if isinstance(value, dict):
        return {name: with_placeholders(item, secrets) for name, item in value.items()}
    if isinstance(value, list):
        return [with_placeholders(item, secrets) for item in value]
    for number, text in secrets.items() if isinstance(value, str) else ():
        for spelling in (text, json.dumps(text)[1:-1]):
            value = value.replace(spelling, placeholder(int(number)))
    return value
