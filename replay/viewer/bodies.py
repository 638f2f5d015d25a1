"""Bodies and the files of the recorded pages, within a size that a browser opens quickly."""

import base64
from collections.abc import Iterable

from replay.cassette.records import AssetKept, Json
from replay.trial.readable import as_text, multipart_text
from replay.trial.requests import header
from replay.trial.trial import Trial
from replay.viewer.rows import Row

MOST_BODY_BYTES = 256 << 10
MOST_ASSET_BYTES = 8 << 20
_MOST_BYTES_OF_EACH_KIND = 32 << 20
_ASSET_TYPES = ("Stylesheet", "Image", "Font")


def assets(trial: Trial) -> dict[str, tuple[int, str]]:
    """The body and type of each stylesheet, image and font, by URL."""
    return {kept.url: (kept.body, kept.mime) for kept in trial.records(AssetKept)} | {
        request.url: (request.response_body, request.mime)
        for request in trial.requests
        if request.response_body
        and request.status == 200
        and (request.sent.type in _ASSET_TYPES or request.mime.startswith("image/"))
    }


def redirects(trial: Trial) -> dict[str, str]:
    urls = {request.sent.number: request.url for request in trial.requests}
    return {
        urls[request.sent.redirected_from]: request.url
        for request in trial.requests
        if request.sent.redirected_from in urls and request.sent.type in _ASSET_TYPES
    }


def bodies(trial: Trial, rows: Iterable[Row], asset_bodies: set[int]) -> dict[int, Json]:
    """Each has its whole `size`, and its start as `text` or `base64`. One that is lost is left out."""
    shown = {number for row in rows for section in row.sections for number in section.bodies or () if number}
    room = dict.fromkeys((True, False), _MOST_BYTES_OF_EACH_KIND)
    found, types = {}, _content_types(trial)
    for number in sorted(shown | asset_bodies):  # in the file's order, so that each block is read once
        if (data := trial.body(number)) is not None:
            is_asset = number in asset_bodies
            if not is_asset and (text := _readable(data, types.get(number, ""))) is not None:
                data = text.encode(errors="replace")
            kept = data[: min(room[is_asset], MOST_ASSET_BYTES if is_asset else MOST_BODY_BYTES)]
            room[is_asset] -= len(kept)
            found[number] = {"size": len(data), "kept": len(kept), **_encoded(data, kept)}
    return found


def _content_types(trial: Trial) -> dict[int | None, str]:
    return {
        body: header(headers, "content-type")
        for request in trial.requests
        for body, headers in (
            (request.body, request.headers),
            (request.response_body, request.response_headers),
        )
    }


def _readable(data: bytes, content_type: str) -> str | None:
    if content_type.lower().startswith("multipart/"):
        return multipart_text(data, content_type)
    text = as_text(data, content_type)
    if text is None and content_type.lower().startswith("text/"):
        # As a browser does: by the charset that the text itself names, or else as Windows-1252.
        return as_text(data, data[:1024].decode("latin-1")) or as_text(data, "charset=cp1252")
    return text


def _encoded(data: bytes, kept: bytes) -> dict[str, str]:
    try:
        data.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(kept).decode()}
    return {"text": kept.decode(errors="ignore")}  # the cut may split a character
