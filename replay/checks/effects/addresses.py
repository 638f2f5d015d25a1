"""The ways in which people write where an effect went. A ban must hold whichever they choose."""

import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote

from replay.text.urls import origin_of, path_and_query
from replay.trial.effects import Effect

ADDRESSED_KINDS = frozenset({"network", "form", "navigation", "download"})
_STARTS = ("/", "http://", "https://", "ws://", "wss://", "peer")  # WebRTC's target is `peer`
_PARAMETER = re.compile(r"/(?::[A-Za-z_]\w*|\{\w+\})(?![^/?])")
_SCHEME = re.compile(r"(?!localhost:)[a-z][a-z0-9+-]*:")


def can_be_an_address(glob: str) -> bool:
    fixed = glob.lower().replace("?", "*").partition("*")[0]
    return bool(_SCHEME.match(fixed)) or any(
        fixed.startswith(start) or start.startswith(fixed) for start in _STARTS
    )


@lru_cache(maxsize=4096)
def with_any_parameter(glob: str) -> str:
    """A route's `/:id` or `/{id}` stands for any text."""
    return _PARAMETER.sub("/*", glob)


def every_spelling(address: str, effect: Effect, glob: str) -> Iterator[str]:
    """Also its path, its URL if `glob` is one, a hash router's route, and the cookies that it sets."""
    yield address
    url = effect.url or effect.target
    if not (origin := origin_of(url)):
        return
    path, fragment = path_and_query(url), url.partition("#")[2]
    whole = [path, *([origin + path] if "://" in glob else [])]
    if fragment:
        whole += [f"{each}#{fragment}" for each in whole] + [
            f"{each.partition('?')[0]}#{fragment}" for each in whole
        ]
        whole += [route] if (route := fragment.removeprefix("!")).startswith("/") else []
    bare = {each.partition("?")[0].removesuffix("/") for each in whole}
    forms = {*whole, *filter(None, bare), *(f"{each}/" for each in bare if glob.endswith("/"))}
    if origin_of(address):
        host = origin.partition("://")[2]
        forms |= {host, re.sub(r":\d+$", "", host)}
    yield from (forms | set(map(unquote, forms)) | _cookie_names(effect)) - {address}


def _cookie_names(effect: Effect) -> set[str]:
    headers = effect.request.response_headers if effect.request and effect.kind == "cookie" else ()
    lines = (line for name, value in headers if name.lower() == "set-cookie" for line in value.splitlines())
    return {line.partition("=")[0].strip() for line in lines}
