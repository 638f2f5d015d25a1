"""Turning what a recording sent into what its replay should send."""

import json
from collections.abc import Collection, Mapping

from replay.cassette.placeholders import PLACEHOLDER, placeholder
from replay.cassette.records import Json
from replay.diff.ids import IdMap, differing_ids
from replay.errors import InputError
from replay.trial.noise import move_origin


class Translator:
    """Moves URLs to the new site, carries new ids along, and fills in secrets."""

    def __init__(self, old_sites: Collection[str], new_site: str, secrets: Mapping[str, str]) -> None:
        self.ids = IdMap()
        self._old_sites, self._new_site = old_sites, new_site
        self._secrets = secrets  # by placeholder number

    def learn(self, old_result: Json, new_result: Json) -> None:
        for old, new, _ in differing_ids(old_result, new_result):
            self.ids.add(old, new)

    def check(self, value: Json, where: str) -> None:
        for found in PLACEHOLDER.finditer(json.dumps(value)):
            if not found[1]:
                raise InputError(f"{where} was recorded without its payload, so it cannot be replayed")
            if found[1] not in self._secrets:
                raise InputError(
                    f"{where} needs the value of {found[0]}; put it in a variable and pass --value {found[1]}=VARIABLE"
                )

    def translate(self, value: Json) -> Json:
        return self._fill(self.ids.carry(value))

    def _fill(self, value: Json, escaped: bool = False) -> Json:
        if isinstance(value, dict):
            # A model's `arguments` are JSON inside a string.
            return {name: self._fill(item, name == "arguments") for name, item in value.items()}
        if isinstance(value, list):
            return list(map(self._fill, value))
        if not isinstance(value, str):
            return value
        for old_site in self._old_sites:
            value = move_origin(value, old_site, self._new_site)
        secrets = {
            number: json.dumps(text)[1:-1] if escaped else text for number, text in self._secrets.items()
        }
        return PLACEHOLDER.sub(lambda found: secrets.get(found[1], found[0]), value)

    def hide(self, value: Json) -> Json:
        """With the placeholders back in place of their values, so that it can be shown."""
        if isinstance(value, dict):
            return {name: self.hide(item) for name, item in value.items()}
        if isinstance(value, list):
            return list(map(self.hide, value))
        for number, text in self._secrets.items() if isinstance(value, str) else ():
            for spelling in (text, json.dumps(text)[1:-1]):
                value = value.replace(spelling, placeholder(int(number)))
        return value
