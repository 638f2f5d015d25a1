"""The words that effects are described in. A matcher with any other would never match, and so never fail."""

from replay.checks.effects.globs import glob_matches
from replay.text.words import nearest, suggestion
from replay.trial.effects import Effect

_METHODS = ("GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE", "WEBSOCKET")
_RARE_METHODS = ("COPY", "LOCK", "MKCOL", "MOVE", "PROPFIND", "PROPPATCH", "PURGE", "QUERY", "REPORT")
_VERBS = {
    "localStorage": "setItem removeItem clear snapshot-change",
    "sessionStorage": "setItem removeItem clear snapshot-change",
    "indexedDB": "add put delete clear cursor.update cursor.delete createObjectStore deleteObjectStore deleteDatabase",
    "cache": "add addAll put delete",
    "caches": "delete",
    "fileSystem": "createWritable createSyncAccessHandle removeEntry getFileHandle getDirectoryHandle move remove",
    "cookie": "set snapshot-change",
    "cookieStore": "set delete",
    "response": "set-cookie",
    "form": "submit requestSubmit submit-event",
    "page": "navigate",
    "history": "pushState replaceState",
    "window": "open",
    "popup": "open",
    "anchor": "click download",
    "download": "start",
    "clipboard": "write writeText",
    "websocket": "connect send",
    "webrtc": "connect",
    "dom": "mutate",
}
_SOURCES = (
    "fetch xhr beacon document stylesheet image media font script texttrack prefetch eventsource websocket"
    " manifest signedexchange cspviolationreport fedcm other"
    " playwright-context playwright-response playwright-websocket-route post-execution-snapshot"
)
_WORDS = {
    "method": (*_METHODS, *_RARE_METHODS),
    "operation": (
        *_METHODS,
        *_RARE_METHODS,
        *(f"{of}.{verb}" for of in _VERBS for verb in _VERBS[of].split()),
    ),
    "source": tuple(_SOURCES.split()),
}


def unknown_word(field: str, glob: str) -> str | None:
    """Advice, if no effect can have this as its `method`, `operation` or `source`."""
    words = _WORDS[field]
    if any(glob_matches(glob, word) for word in words):
        return None
    # A server may have methods of its own.
    if (field == "method" or (field == "operation" and glob.isupper())) and not nearest(glob, _METHODS, 0.7):
        return None
    return f"no effect has the {field} {glob!r}; {suggestion(glob, words)}"


def effectprint_source(effect: Effect) -> str:
    """Effectprint names what its browser saw, and not its page, after the library that told it."""
    if effect.request is None:
        unhooked = effect.kind == "storage" and effect.stack is None
        return (
            "post-execution-snapshot"
            if unhooked
            else "playwright-context" * (effect.operation == "popup.open")
        )
    if effect.kind == "cookie":
        return "playwright-response"
    if effect.source == "websocket":
        return "playwright-websocket-route"
    return "playwright-context" * (effect.source not in ("fetch", "xhr", "beacon"))
