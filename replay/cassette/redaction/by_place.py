"""The first pass over a record: mask what stands in a secret place, and learn it."""

import json
import math
import re
from contextlib import suppress
from functools import partial
from itertools import pairwise

from replay.cassette.blocks import MAX_NESTING
from replay.cassette.holdings import Holds, holdings, text_fields
from replay.cassette.placeholders import OMITTED
from replay.cassette.records import (
    Action,
    Blob,
    CallEnded,
    CallStarted,
    DomChanged,
    EffectSeen,
    Headers,
    Json,
    Message,
    Record,
    Started,
    ToolAdded,
)
from replay.cassette.redaction.compressed import edit_within
from replay.cassette.redaction.dom import Attributes, State, edit_changes
from replay.cassette.redaction.headers import HeaderRules
from replay.cassette.redaction.known import KnownSecrets, Origin
from replay.cassette.redaction.looks import can_be_paired, is_mixed, is_noise
from replay.cassette.redaction.names import Secrecy, field_secrecy, is_code, secrecy_of_header, secrecy_under
from replay.cassette.redaction.prose import shown_once
from replay.cassette.redaction.schemas import password_properties
from replay.cassette.redaction.text import TextRules
from replay.text.terminal import well_formed

_MEDIA = re.compile(r"(image|font|audio|video)/(?!svg)|application/(wasm|pdf|zip|(x-)?font)")
_LARGEST_PARSED = 4 << 20
_DESCRIPTIVE = frozenset(
    {"type", "name", "id", "description", "title", "pattern", "format", "$ref", "user", "username", "email"}
)
_MARKUP = re.compile(r"html|svg")
_UTF_16 = (b"\xff\xfe", b"\xfe\xff")


class ByPlace:
    def __init__(self, secrets: KnownSecrets) -> None:
        self._secrets = secrets
        self._text = TextRules(secrets)
        self.headers = HeaderRules(secrets, self._text)
        self._too_deep = False
        self._password_fields: dict[str, set[str]] = {}  # by tool
        self._declared: set[str] = set()  # those of the call that is being masked

    def mask(self, record: Record) -> bool:
        """Mask in place. Returns False if something was nested too deeply to keep."""
        self._too_deep = False
        self._declared = set()
        done: tuple[str, ...] = ()
        self._text.origin = _origin_of(record)
        match record:
            case Blob(mime=mime) if not _MEDIA.match(mime):
                before, record.data = record.data, edit_within(record.data, partial(self._mask_body, record))
                record.redacted |= record.data != before
            case DomChanged(frame=frame):
                record.changes = edit_changes(
                    record.changes, self._mask_texts, partial(self._mask_element, frame)
                )
            case Action(kind="type" | "select" | "press") if record.kind != "press" or len(record.text) == 1:
                record.text = self._mask_typed(record)
            case EffectSeen(kind="cookie", value=str(cookie)):
                record.value = self.headers.mask_cookie(record.target, well_formed(cookie))
            case EffectSeen(kind="storage"):
                record.value, done = (
                    self.mask_json(record.value, _key_secrecy(record.target, record.value)),
                    ("value",),
                )
            case ToolAdded(name=tool):
                self._password_fields.setdefault(tool, set()).update(password_properties(record.input_schema))
            case CallStarted(name=tool):
                self._declared = self._password_fields.get(tool, set())
            case Started(command=[program, *arguments]):
                record.command = [program] + [
                    self.mask_json(
                        value, _key_secrecy(flag, value) if flag.startswith("-") and "=" not in flag else None
                    )
                    for flag, value in pairwise(["", *arguments])
                ]
        for name in text_fields(type(record)):
            if name not in done and (value := getattr(record, name)):
                if holdings(type(record))[name] is Holds.HEADERS:
                    value = self.headers.mask([(well_formed(key), well_formed(text)) for key, text in value])
                else:
                    value = self.mask_json(value)
                setattr(record, name, value)
        return not self._too_deep

    def learn(self, headers: Headers, value: Json) -> Json:
        self._text.origin = Origin.AGENT
        self.headers.mask([(name, well_formed(text)) for name, text in headers])
        for name, text in headers:  # the agent's own keys, which a person may have chosen
            if secrecy_of_header(name) and is_mixed(text) and not is_noise(text) and " " not in text:
                self._secrets.mask(well_formed(text), Secrecy.PASSWORD)
        return self.mask_json(value)

    def _mask_body(self, blob: Blob, data: bytes) -> bytes:
        if is_code(blob.mime) and not blob.outgoing:
            return self._text.mask_shapes(data)
        if data.startswith(_UTF_16):  # what is learnt here is removed by value, which knows the encoding
            self._mask_body(blob, data.decode("utf-16", errors="replace").encode(errors="replace"))
            return data
        self._learn_from_json(data)
        return self._text.mask(data, code=not blob.outgoing and bool(_MARKUP.search(blob.mime)))

    def _mask_texts(self, texts: list[str], code: list[bool]) -> list[str]:
        for token in shown_once([text for text, is_script in zip(texts, code, strict=True) if not is_script]):
            self._secrets.seek(token, typeable=False, in_code=is_noise(token))
        return [self._text.mask_text(text, code=each) for text, each in zip(texts, code, strict=True)]

    def _mask_typed(self, action: Action) -> str:
        text, secrecy = well_formed(action.text), field_secrecy(action.field, action.text)
        if self._secrets.join_boxes(action.number, text, secret=secrecy is Secrecy.PASSWORD):
            return self._secrets.placeholder(text)
        if not secrecy:
            return text
        return self._secrets.mask_field(
            (action.tab, action.number), text, secrecy, action.field.get("name", "")
        )

    def _learn_from_json(self, data: bytes) -> None:
        """A body keeps its bytes, so its structure only teaches; the copies are removed by value."""
        if (
            data.startswith((b"{", b"["))
            and len(data) <= _LARGEST_PARSED
            and self._text.may_nest_secrets(data)
        ):
            with suppress(ValueError, RecursionError):
                self.mask_json(json.loads(data))
            self._too_deep = False

    def mask_json(self, value: Json, secrecy: Secrecy | None = None, depth: int = 0) -> Json:
        """A masked copy that msgpack can hold. `secrecy` is that of the key that the value is under."""
        if isinstance(value, str):
            text = well_formed(value)
            return self._text.mask_whole(text, secrecy) if secrecy else self._text.mask_text(text)
        if isinstance(value, dict | list | tuple) and depth >= MAX_NESTING:
            self._too_deep = True
            return OMITTED
        if isinstance(value, list | tuple):
            match value:
                case [str(name), str(item)] if (named := _key_secrecy(name, item)) and can_be_paired(item):
                    stricter = next(each for each in Secrecy if each in (secrecy, named))
                    return [self.mask_json(name, secrecy), self.mask_json(item, stricter)]
            return [self.mask_json(item, secrecy, depth + 1) for item in value]
        if isinstance(value, dict):
            # In `{"name": "password", "value": …}` and `{"token": {"value": …}}` the name is not the key.
            label = value.get("name") or value.get("key")
            named = secrecy or (
                _key_secrecy(label, value.get("value"))
                if isinstance(label, str) and " " not in label
                else None
            )
            masked = {}
            for key, item in value.items():
                own = named if key == "value" else _key_secrecy(str(key), item)
                if key in self._declared or (key == "number" and _is_card(value)):
                    own = Secrecy.PASSWORD
                elif secrecy and not own and key not in _DESCRIPTIVE:
                    own = Secrecy.IF_RANDOM  # as in `{"tokens": {"access": …}}`
                masked[self.mask_json(str(key))] = self.mask_json(item, own, depth + 1)
            return masked
        if isinstance(value, float) and not math.isfinite(value):
            return str(value)
        if type(value) is int:
            if secrecy is Secrecy.PASSWORD:
                return self._secrets.mask(str(value), secrecy, self._text.origin)
            return value if -(2**63) <= value < 2**64 else float(value) if abs(value) < 1e308 else str(value)
        return value

    def _mask_element(self, frame: str, node: int, attributes: Attributes, state: State) -> None:
        for name, value in attributes.items():
            if name.startswith("data-") and _key_secrecy(name):
                attributes[name] = self._text.mask_whole(value, Secrecy.IF_RANDOM)
            elif name not in ("value", "class", "style"):
                attributes[name] = self._text.mask_text(value)
        if not (state or "value" in attributes or "content" in attributes):
            return
        labels = {"label": state["label"]} if "label" in state else {}
        holders = (attributes, "content"), (attributes, "value"), (state, "value")
        for place, (holder, name) in enumerate(holders):
            text = holder.get(name)
            if not isinstance(text, str):
                continue
            if (
                secrecy := Secrecy.PASSWORD
                if state.get("password")
                else field_secrecy(attributes | labels, text)
            ):
                holder[name] = self._secrets.mask_field(
                    (frame, node, place), text, secrecy, attributes.get("name", "")
                )
            else:
                holder[name] = self._text.mask_text(text)


def _origin_of(record: Record) -> Origin:
    match record:
        case Action() | CallStarted() | Started() | Message(role="user" | "system"):
            return Origin.AGENT
        case CallEnded() | DomChanged() | ToolAdded() | Blob(outgoing=False):
            return Origin.SERVER
        case EffectSeen(kind="storage") if not _key_secrecy(
            record.target
        ):  # a cache, such as of translations
            return Origin.SERVER
    return Origin.PAGE


def _is_card(fields: dict[str, Json]) -> bool:
    digits = re.sub("[ -]", "", str(fields["number"]))
    doubled = (sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return re.fullmatch("[2-6][0-9]{13,18}", digits) is not None and sum(doubled) % 10 == 0


def _key_secrecy(key: str, value: Json = None) -> Secrecy | None:
    secrecy = secrecy_under(key, value)
    # `{"pass": 3, "fail": 0}` is a tally.
    return None if secrecy is Secrecy.IN_URL or (key == "pass" and isinstance(value, int)) else secrecy
