"""The second pass over a record: remove each copy of a value that is known to be secret."""

import re

import msgspec

from replay.cassette.placeholders import PLACEHOLDER
from replay.cassette.records import Action, Blob, DomChanged, Json, Record
from replay.cassette.redaction.dom import Attributes, State, edit_changes
from replay.cassette.redaction.fields import text_fields
from replay.cassette.redaction.known import Search

# A placeholder where JSON had a number, among the strings that it must not be mistaken in.
_STRING_OR_BARE_PLACEHOLDER = re.compile(rb'"(?:[^"\\]|\\.)*+"|(\[redacted:\d+\])')


def scrub_record(record: Record, search: Search) -> bool:
    """Scrub in place. Returns whether anything was removed."""
    if isinstance(record, Blob):
        before, record.data = record.data, search.scrub(record.data)
        if record.data is not before and "json" in record.mime:
            record.data = _STRING_OR_BARE_PLACEHOLDER.sub(
                lambda found: b'"%s"' % found[1] if found[1] else found[0], record.data
            )
        return record.data != before
    if isinstance(record, DomChanged):
        return _scrub_dom(record, search)
    changed = False
    for name in text_fields(type(record)):
        if value := getattr(record, name):
            typed = isinstance(record, Action) and name == "text"
            clean = search.scrub_typed(value) if typed else _scrub_json(value, search)
            if clean != value:
                setattr(record, name, clean)
                changed = True
    return changed


def _scrub_json(value: Json, search: Search, key: str = "") -> Json:
    if isinstance(value, str):
        return search.scrub_under(key, value)
    if isinstance(value, list | tuple):
        return type(value)(_scrub_json(item, search) for item in value)
    if isinstance(value, dict):
        return {search.scrub_text(name): _scrub_json(item, search, name) for name, item in value.items()}
    if type(value) is int and PLACEHOLDER.fullmatch(clean := search.scrub_under(key, str(value))):
        return clean
    return value


def _scrub_dom(record: DomChanged, search: Search) -> bool:
    packed = bytes(record.changes)
    anywhere = bool(search.find(packed))
    if not (anywhere or (search.has_typeable and b"value" in packed)):
        return False

    def scrub_element(_: int, attributes: Attributes, state: State) -> None:
        for holder in (attributes, state):
            if isinstance(value := holder.get("value"), str):
                holder["value"] = search.scrub_typed(value)
            if anywhere:
                clean = _scrub_json(holder, search)
                holder.clear()
                holder.update(clean)

    record.changes = edit_changes(msgspec.Raw(packed), search.scrub_text if anywhere else str, scrub_element)
    return bytes(record.changes) != packed
