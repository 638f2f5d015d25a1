"""The ways in which people write where an effect went. A ban must hold whichever they choose."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from replay.trial.effects import Effect
from replay.urls import origin_of, path_and_query

ADDRESSED_KINDS = frozenset({"network", "form", "navigation", "download"})
_STARTS = ("/", "http://", "https://", "ws://", "wss://", "peer")  # WebRTC's target is `peer`
_SCHEME = re.compile(r"(?!localhost:)[a-z][a-z0-9+-]*:")


def can_be_an_address(glob: str) -> bool:
    fixed = glob.lower().replace("?", "*").partition("*")[0]
    return bool(_SCHEME.match(fixed)) or any(
        fixed.startswith(start) or start.startswith(fixed) for start in _STARTS
    )


def every_spelling(address: str, effect: Effect, glob: str) -> Iterator[str]:
    """Also its path, its URL if `glob` is one, each with and without the query, and the cookies that it sets."""
    yield address
    url = effect.url or effect.target
    if not origin_of(url):
        return
    whole = [path_and_query(url), *([url.partition("#")[0]] if "://" in glob else [])]
    forms = {*whole, *(each.partition("?")[0] for each in whole)}
    yield from (forms | set(map(unquote, forms)) | _cookie_names(effect)) - {address}


def _cookie_names(effect: Effect) -> set[str]:
    headers = effect.request.response_headers if effect.request and effect.kind == "cookie" else ()
    lines = (line for name, value in headers if name.lower() == "set-cookie" for line in value.splitlines())
    return {line.partition("=")[0].strip() for line in lines}
