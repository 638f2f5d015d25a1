"""File names made from text that users choose."""

import hashlib
import re

_LONGEST = 60
_PLAIN = re.compile(rf"[a-z0-9][a-z0-9_-]{{0,{_LONGEST - 1}}}")


def safe_name(text: str) -> str:
    """Part of a file name, valid everywhere. Different texts give different names, also where case is ignored."""
    if _PLAIN.fullmatch(text):
        return text
    readable = re.sub(r"[^a-z0-9]+", "-", text.lower())[:_LONGEST].strip("-")
    digest = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:8]
    return f"{readable or 'case'}~{digest}"
