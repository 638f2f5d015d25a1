"""The second pass over a record: remove each copy of a value that is known to be secret."""

import re

import msgspec

from replay.cassette.holdings import text_fields
from replay.cassette.placeholders import PLACEHOLDER
from replay.cassette.records import Action, Blob, DomChanged, Json, Record
from replay.cassette.redaction.compressed import edit_within
from replay.cassette.redaction.dom import Attributes, State, edit_changes
from replay.cassette.redaction.names import is_code
from replay.cassette.redaction.search import Search, is_binary, replace

# A placeholder where JSON had a number, among the strings that it must not be mistaken in.
_STRING_OR_BARE_PLACEHOLDER = re.compile(rb'"(?:[^"\\]|\\.)*+"|(\[redacted:\d+\])')


def scrub_record(record: Record, search: Search) -> bool:
    """Scrub in place. Returns whether anything was removed."""
    changed = False
    if isinstance(record, Blob):
        changed = _scrub_body(record, search)
    elif isinstance(record, DomChanged):
        changed = _scrub_dom(record, search)
    for name in text_fields(type(record)):
        if value := getattr(record, name):
            typed = isinstance(record, Action) and name == "text"
            clean = search.scrub_typed(value) if typed else scrub_json(value, search)
            if clean != value:
                setattr(record, name, clean)
                changed = True
    return changed


def _scrub_body(blob: Blob, search: Search) -> bool:
    def scrub(data: bytes) -> bytes:
        clean = search.scrub(data, code=is_code(blob.mime) and not blob.outgoing, keep_length=is_binary(data))
        if clean is data or "json" not in blob.mime:
            return clean
        return _STRING_OR_BARE_PLACEHOLDER.sub(
            lambda found: b'"%s"' % found[1] if found[1] else found[0], clean
        )

    before, blob.data = blob.data, edit_within(blob.data, scrub)
    blob.redacted |= (changed := blob.data != before)
    return changed


def scrub_json(value: Json, search: Search, key: str = "") -> Json:
    if isinstance(value, str):
        return search.scrub_under(key, value)
    if isinstance(value, list | tuple):
        return type(value)(scrub_json(item, search) for item in value)
    if isinstance(value, dict):
        return {search.scrub_text(name): scrub_json(item, search, name) for name, item in value.items()}
    if type(value) is int and PLACEHOLDER.fullmatch(clean := search.scrub_under(key, str(value))):
        return clean
    return value


def _scrub_dom(record: DomChanged, search: Search) -> bool:
    packed = bytes(record.changes)
    if not search.may_find(packed):
        return False

    def scrub_element(_: int, attributes: Attributes, state: State) -> None:
        for holder in (attributes, state):
            if isinstance(value := holder.get("value"), str):
                holder["value"] = search.scrub_typed(value)
            if search.may_find(msgspec.msgpack.encode(holder)):
                clean = scrub_json(holder, search)
                holder.clear()
                holder.update(clean)

    def scrub_texts(texts: list[str], code: list[bool]) -> list[str]:
        if not search.may_find("".join(texts).encode()):
            return texts
        texts = [search.scrub_text(text, code=each) for text, each in zip(texts, code, strict=True)]
        return _across_nodes(texts, search)

    record.changes = edit_changes(msgspec.Raw(packed), scrub_texts, scrub_element)
    return bytes(record.changes) != packed


def _across_nodes(texts: list[str], search: Search) -> list[str]:
    """An editor or a highlighter cuts a secret into several text nodes."""
    pieces = [text.encode() for text in texts]
    joined = b"".join(pieces)
    taken = [found.span() for found in PLACEHOLDER.finditer(joined.decode("latin-1"))]
    found = [
        (start, end, text)
        for start, end, text in search.find(joined, code=True)
        if end - start >= 8 and not any(start < last and first < end for first, last in taken)
    ]
    if not found:
        return texts
    clean, offset = [], 0
    for piece in pieces:
        within = [
            (max(start - offset, 0), min(end - offset, len(piece)), text if start >= offset else b"")
            for start, end, text in found
            if start < offset + len(piece) and end > offset
        ]
        clean.append(replace(piece, within).decode(errors="ignore"))
        offset += len(piece)
    return clean
