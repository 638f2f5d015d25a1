"""Images, audio and files in the conversation. No search can tell what they show, so they go whole."""

import json
import re
from contextlib import suppress

from replay.cassette.blocks import MAX_NESTING
from replay.cassette.placeholders import OMITTED
from replay.cassette.records import Answer, Blob, Json, Message, ModelReplied, Record

CONVERSATION_MIME = "application/x-conversation+json"

# Base64 as it stands in text, in URLs and in JSON of any depth, on one line or wrapped.
_BASE64 = (
    r"(?:[A-Za-z0-9+/=_-]++|\\++(?:/|u00(?:2[bBfF]|3[dD]))|%(?:2[bBfF]|3[dD])"
    r"|(?:\\++[rn]|[\r\n]){1,2}+(?=[A-Za-z0-9+/]{24}|[A-Za-z0-9+/]*+=))++"
)
# How PNG, JPEG, GIF, WebP or WAV, PDF, MP3, Ogg and ZIP files begin.
_SLASH = r"(?:\\{0,8}/|_|%2F)"
_MAGIC = rf"iVBORw0KGg|{_SLASH}9j{_SLASH}[2-7][A-Za-z]|R0lGOD[dl]|UklGR|JVBERi0|SUQz[AB]|T2dnUw|UEsDB"
_MEDIA = re.compile(
    rf"(;base64,){_BASE64}"
    rf"|(?:{_MAGIC})(?=[\w+/=\\%-]{{24}}){_BASE64}"
)
# Far quicker than the search above, and true of anything that it can find.
_HINTS = (";base64,", "iVBOR", "/9j", "_9j", "F9j", "R0lGOD", "UklGR", "JVBER", "SUQz", "T2dnUw", "UEsDB")
_BESIDE_DATA = frozenset({"media_type", "mime_type", "mimeType", "transcript"})
_AUDIO_FORMATS = ("wav", "mp3", "flac", "opus", "pcm16")
_ALL_BASE64 = re.compile(r"[A-Za-z0-9+/=_\r\n-]+")


def remove_media(record: Record) -> None:
    match record:
        case Blob(mime=mime) if mime == CONVERSATION_MIME:
            before, record.data = record.data, _from_json_text(record.data)
            record.redacted |= record.data != before
        case Message():
            record.text, record.tool_calls = _from_text(record.text), _from_json(record.tool_calls)
        case Answer():
            record.text = _from_text(record.text)
        case ModelReplied(error=str(error)):
            record.error = _from_text(error)


def _from_json_text(data: bytes) -> bytes:
    with suppress(ValueError, RecursionError):
        value = json.loads(data)
        if (clean := _from_json(value)) != value:
            text = json.dumps(clean, ensure_ascii=False, separators=(",", ":"))
            data = text.encode(errors="backslashreplace")
    # What is not JSON, or is nested too deeply, is still searched as text.
    return _from_text(data.decode("latin-1")).encode("latin-1")


def _from_text(text: str) -> str:
    if not any(hint in text for hint in _HINTS):
        return text
    return _MEDIA.sub(lambda found: (found[1] or "") + OMITTED, text)


def _from_json(value: Json, depth: int = 0) -> Json:
    if isinstance(value, str):
        return _from_text(value)
    if isinstance(value, list) and depth < MAX_NESTING:
        return [_from_json(item, depth + 1) for item in value]
    if isinstance(value, dict) and depth < MAX_NESTING:
        return {
            name: OMITTED if _is_media(value, name) else _from_json(item, depth + 1)
            for name, item in value.items()
        }
    return value


def _is_media(holder: dict[str, Json], name: str) -> bool:
    kind = holder.get("type")
    placed = (
        name in ("file_data", "b64_json")
        or (name == "result" and kind == "image_generation_call")
        or (name == "data" and holder.get("format") in _AUDIO_FORMATS)
        or (name in ("data", "blob") and (kind == "base64" or not _BESIDE_DATA.isdisjoint(holder)))
    )
    return (
        placed
        and kind != "text"
        and isinstance(holder[name], str)
        and bool(_ALL_BASE64.fullmatch(holder[name]))
    )
