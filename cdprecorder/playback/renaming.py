"""What this run calls the things that a recording's model was told of, and replies put into those words."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from cdprecorder.playback import handles
from cdprecorder.playback.values import with_placeholders
from replay.cassette.placeholders import PLACEHOLDER
from replay.cassette.records import Json
from replay.diff.ids import IdMap, is_id_key
from replay.models.wire_format import ARGUMENTS
from replay.trial.noise import move_origin
from replay.trial.values import opened

# Parts of a reply that a provider refuses if they come back changed.
_SIGNED = frozenset({"signature", "encrypted_content"})
_ENVELOPE = frozenset({
    "id", "call_id", "model", "created", "created_at", "usage", "extra_content",
    "responseId", "modelVersion", "usageMetadata", "thoughtSignature",
})  # fmt: skip
_SHORT_ID = 3


class Doubtful(Exception):
    """A reply cannot be translated for certain."""


@dataclass
class Renaming:
    sites: Mapping[str, str]  # origins
    secrets: dict[str, str]  # by placeholder number
    elements: dict[str, str] = field(default_factory=dict)  # by the latest listing that has each
    ever: set[tuple[str, str]] = field(default_factory=set)  # by any listing, as history still mentions them
    id_keys: dict[str, str] = field(default_factory=dict)  # what each id of a tab or of the site's came as
    pictures: set[int] = field(default_factory=set)  # hashes of those that came with a listing
    reworded: set[str] = field(default_factory=set)  # lines of replies, which may come back as history
    _ids: dict[str, str] = field(default_factory=dict)
    _carrier: IdMap = field(default_factory=IdMap)

    def copy(self) -> Self:
        """To learn from a request that may turn out not to match."""
        other = replace(
            self,
            secrets=dict(self.secrets),
            elements=dict(self.elements),
            ever=set(self.ever),
            id_keys={},
            pictures=set(self.pictures),
            reworded=set(self.reworded),
            _ids={},
            _carrier=IdMap(),
        )
        for old, new in self._ids.items():
            other.add_id(old, new, self.id_keys[old])
        return other

    def add_element(self, old: str, new: str) -> None:
        """A `target` of `staging` is data, though it stands where an element's number might."""
        if handles.is_handle(old) and handles.is_handle(new):
            self.elements[old] = new
            self.ever.add((old, new))

    def add_id(self, old: str, new: str, key: str = "") -> None:
        """Two things never become one, nor one two: the second stays a difference."""
        if old not in self._ids and new not in self._ids.values():
            self._ids[old], self.id_keys[old] = new, key
            self._carrier.add(old, new)

    def carry(self, value: Json, key: str = "") -> Json:
        """A text or a number of the recording, with this run's site, ids and secrets."""
        if not isinstance(value, str) and not is_id_key(key):
            return value
        if len(str(value)) <= _SHORT_ID and not _same_subject(key, self.id_keys.get(str(value), "")):
            return value  # order 7 says nothing of product 7
        if not isinstance(value := self._carrier.carry(value, key), str):
            return value
        for old, new in self.sites.items():
            value = move_origin(value, old, new)
            if ":" in (address := old.partition("//")[2]):  # as in the title of a tab that is loading
                value = move_origin(value, address, new.partition("//")[2])
        return PLACEHOLDER.sub(lambda found: self.secrets.get(found[1], found[0]), value)

    def carry_all(self, value: Json, key: str = "") -> Json:
        if isinstance(value, dict):
            return {name: self.carry_all(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [self.carry_all(item, key.removesuffix("s")) for item in value]
        return self.carry(value, key)

    def hide(self, value: Json) -> Json:
        """With placeholders for the secrets, so that it can be shown."""
        return with_placeholders(value, self.secrets)

    def reply(self, value: Json) -> Json:
        """Raises `Doubtful`."""
        if isinstance(value, list):
            return list(map(self.reply, value))
        if not isinstance(value, dict):
            return self._said(value, "", "") if isinstance(value, str) else value
        if not _SIGNED.isdisjoint(value):
            return value
        translated = dict(value)
        for name, item in value.items():
            if name in ("arguments", *ARGUMENTS):
                translated[name] = self._said(item, "", str(value.get("name", "")))
            elif name not in _ENVELOPE:
                translated[name] = self.reply(item)
        return translated

    def _said(self, value: Json, key: str, within: str) -> Json:
        """What the model itself wrote, under `key`, for the tool or action `within`."""
        if isinstance(value, list):
            return [self._said(item, key.removesuffix("s"), within) for item in value]
        if isinstance(value, dict):
            kind = next((value[name] for name in ("action", "method", "type") if name in value), None)
            within = kind if isinstance(kind, str) else key or within
            self._require_a_plain_target(value, within)
            return {name: self._said(item, name, within) for name, item in value.items()}
        if type(value) not in (str, int):
            return value
        if (inner := opened(value)) is not value:
            translated = self._said(inner, key, within)
            return value if translated == inner else json.dumps(translated, ensure_ascii=False)
        if handles.names_an_element(key, within) and (new := self._element(str(value))) != str(value):
            return int(new) if isinstance(value, int) and new.isdecimal() else new
        if isinstance(value, str) and not handles.is_typed(key):
            before, value = value, handles.LABEL_OR_MENTION.sub(self._mentioned, value)
            self.reworded |= {self.carry(line) for line in set(value.split("\n")) - set(before.split("\n"))}
        value = self.carry(value, key)
        if isinstance(value, str) and (missing := PLACEHOLDER.search(value)):
            raise Doubtful(f"it needs the value of {missing[0]}")
        return value

    def _mentioned(self, found: re.Match[str]) -> str:
        old = handles.handle_in(found)
        return handles.with_handle(found, self.elements.get(old, old))

    def _element(self, old: str) -> str:
        if old not in self.elements and old in self.elements.values():
            raise Doubtful(f"it names the element {old}, which was not on the page then but is now")
        return self.elements.get(old, old)

    def _require_a_plain_target(self, arguments: dict[str, Json], move: str) -> None:
        if not handles.is_move(move) or any(handles.names_an_element(name, move) for name in arguments):
            return
        for name, item in arguments.items():
            if not handles.is_typed(name) and self.elements.get(str(item), str(item)) != str(item):
                raise Doubtful(f"its `{name}` of {item} may be an element, which now has another number")


def _same_subject(*keys: str) -> bool:
    subjects = {re.sub(r"(?:id|number|no|ref)$", "", re.sub(r"[_-]", "", key.lower())) for key in keys}
    return len(subjects - {""}) <= 1
