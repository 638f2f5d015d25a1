"""Parts of URLs that Chrome has already normalised, and URLs as users type them.

`urllib.parse` refuses a host beside a placeholder's brackets, so this splits them itself.
"""

import re

from replay.cassette.placeholders import PLACEHOLDER
from replay.errors import InputError

_PARTS = re.compile(r"(?:blob:)?([a-z][a-z0-9+.-]*://)(?:[^/?#]*@)?([^/?#]*)([^#]*)")
_HIDDEN_END = re.compile(rf"{PLACEHOLDER.pattern}(?![\w-]*[.:]\w)")  # no label or port follows it
_SCHEME = r"[a-zA-Z][a-zA-Z0-9+.-]{0,30}://"
_WHOLE = re.compile(rf"\s*(?:{_SCHEME}|(?:about|blob|data|file|view-source):)", re.IGNORECASE)
_TYPED = re.compile(rf"(\s*{_SCHEME}|)(?:[^/?#]*@)?([^/?#]*)([^?#]*)(.*)", re.DOTALL)
_IN_TEXT = re.compile(rf"{_SCHEME}\S*[^\s'\"),.:;]")


def origin_of(url: str) -> str:
    """Empty for a URL that has no host, such as `about:blank`."""
    parts = _PARTS.match(url)
    return parts[1] + parts[2] if parts else ""


def path_and_query(url: str) -> str:
    """A placeholder that hides the end of the host may also hide the start of the path."""
    if not (parts := _PARTS.match(url)):
        return url
    hidden = _HIDDEN_END.search(parts[2])
    return parts[2][hidden.start() :] + parts[3] if hidden else parts[3] or "/"


def require_whole_url(url: str) -> None:
    if not _WHOLE.match(url):
        raise InputError(f"{bare_url(url)} is not a whole URL; start it with http:// or https://")


def bare_url(url: str) -> str:
    """For a message: without credentials, query or fragment, even if it is malformed."""
    scheme, host, path, rest = _TYPED.findall(url)[0]
    if "@" in path + rest and not re.fullmatch(r"(?:\[.*\]|[^:]*)(?::\d+)?", host):
        return f"{scheme}…"  # a password with / ? or # in it, so that its start looks like a port
    return f"{scheme}{host}{path}"


def with_bare_urls(text: str) -> str:
    return _IN_TEXT.sub(lambda found: bare_url(found[0]), text)
