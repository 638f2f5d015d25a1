"""A run's writes as a judge reads them: decoded, and with nothing said twice.

Any write may be the fault, so none is left out for looking like housekeeping.
"""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Json
from replay.text.json_text import parsed
from replay.trial.effects import Effect, Signature
from replay.trial.supplied import Supplied
from replay.trial.trial import Trial
from replay.trial.values import leaves, path_text, unpacked

Fields = dict[str, Json]

_SHORT = 200  # characters; a value this short is written out each time
_MOST_ENTERED, _LONGEST_ENTERED = 10, 80
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]+")
_MOST_PIECES = 20


def writes_of(trial: Trial) -> Iterator[tuple[Effect, Fields]]:
    """A heartbeat says nothing new, and nor does storing what a key already holds."""
    idle = set(_stored_again(trial.effects))
    effects = [
        each for each in trial.effects if each.mutating and each.cause.rule != "repeat" and each not in idle
    ]
    sent = {effect.id for effect in effects if effect.kind == "network"}
    shown = sent | {effect.id for effect in effects if effect.kind == "navigation"}
    with_cookie = {effect.id for effect in effects if effect.kind == "cookie"}
    told = _Told(trial)
    for effect in effects:
        # A request is one item, however many kinds of effect it is.
        if effect.id in {"cookie": shown, "navigation": sent}.get(effect.kind, ()):
            continue
        fields = told.fields(effect)
        if effect.id in with_cookie and effect.kind != "cookie":
            fields["sets a cookie"] = True
        yield effect, fields


def _stored_again(effects: Iterable[Effect]) -> Iterator[Effect]:
    held: dict[tuple[str, str], object] = {}
    for effect in effects:
        if effect.operation.endswith("Storage.setItem"):
            key, value = (effect.operation, effect.target), (effect.tab, effect.value, effect.cause.by)
            if effect.value is not None and held.get(key) == value:
                yield effect
            held[key] = value
        elif effect.kind == "storage":
            held.clear()


class _Told:
    """What the judge has read so far."""

    def __init__(self, trial: Trial) -> None:
        self._trial, self._supplied = trial, Supplied(trial.agent_steps)
        self._openings = {action.id for action in trial.actions if action.kind == "navigate"}
        self._in_full: dict[tuple[Signature, str], tuple[str, Json]] = {}
        self._entered: set[tuple[Signature, str]] = set()

    def fields(self, effect: Effect) -> Fields:
        fields: Fields = {"operation": effect.operation, "target": effect.target}
        fields |= {"blocked": effect.blocked or None, "cause": effect.cause.in_words}
        entered = [
            value for _, value in reversed(self._supplied.carried_by(effect)) if not is_redacted(value)
        ]
        if effect.kind != "navigation" and entered:
            fields["carries what the agent entered"] = [
                _beginning(value, _LONGEST_ENTERED) for value in entered[-_MOST_ENTERED:]
            ]
        contents = {"value": unpacked(effect.value)}
        if effect.message:
            contents = {"value": _pieces(self._text(effect.message.body))}
        elif effect.kind == "storage" and not entered and effect.cause.step in self._openings:
            return fields | {"value": _beginning(effect.value, _SHORT)}  # a page fills its caches as it loads
        if (request := effect.request) and effect.kind == "network":
            fields["status"] = request.status or "no response"
            fields["error"] = request.network_error
            fields["answered in the browser, not by the site"] = request.withheld or None
            form = effect.contents.fields if effect.contents and not effect.contents.is_multipart else None
            contents["body"] = unpacked(form or self._text(request.body) or None)
            contents["response"] = unpacked(self._text(request.response_body) or None)
        carried = {(effect.signature, value) for value in entered}
        is_news = not carried <= self._entered
        self._entered |= carried
        return fields | {
            name: self._briefly(effect, name, value, is_news) for name, value in contents.items()
        }

    def _briefly(self, effect: Effect, name: str, value: Json, is_news: bool) -> Json:
        """A long value as its changes from an earlier one that was given in full, if they are few."""
        if (size := _size(value)) <= _SHORT:
            return value
        key = effect.signature, name
        if not is_news and key in self._in_full:
            identity, earlier = self._in_full[key]
            old, new = dict(leaves(earlier)), dict(leaves(value))
            changed = {
                path_text(path): leaf for path, leaf in new.items() if repr(old.get(path, ...)) != repr(leaf)
            }
            gone = [path_text(path) for path in old if path not in new]
            brief = {f"as in {identity}, but for": changed} | ({"without": gone} if gone else {})
            if _size(brief) < size / 2:
                return brief if changed or gone else f"the same as in {identity}"
        if not (effect.message and effect.request):  # such a message has no id of its own
            self._in_full[key] = effect.id, value
        return value

    def _text(self, body: int | None) -> str:
        return (self._trial.body(body) or b"").decode(errors="replace")


def _size(value: Json) -> int:
    return len(json.dumps(value, ensure_ascii=False, default=repr))


def _beginning(value: Json, most: int) -> Json:
    if not isinstance(value, str) or len(value) <= most:
        return value
    return f"{value[:most]}[… {len(value) - most:,} characters cut …]"


def _pieces(message: str) -> Json:
    """The objects in a socket's message, and the text between them, less a binary frame's control bytes."""
    if (whole := parsed(message)) is not message:
        return unpacked(whole)
    rest = _CONTROLS.sub(" ", message)
    pieces: list[Json] = []
    with suppress(ValueError, RecursionError):  # what is left stays text
        while len(pieces) < _MOST_PIECES:
            start = rest.index("{")
            value, end = json.JSONDecoder().raw_decode(rest, start)
            pieces += [rest[:start], unpacked(value)]
            rest = rest[end:]
    return [piece for piece in (*pieces, rest) if piece != ""] if pieces else message or None
