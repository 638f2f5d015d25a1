"""The bytes behind a text that Chrome has decoded.

The network's own copy of a body is exact. A response from a service worker or the memory cache has no
such copy, and one may be evicted. Chrome then gives the page's decoding, and does not say so.
"""

import codecs
import re
from contextlib import suppress

# Other legacy encodings write some characters in two ways, so their text does not settle their bytes.
_SINGLE_BYTE = re.compile(r"windows-125\d|iso-8859-\d+|koi8-r")
# Labels that browsers read as windows-1252.
_WESTERN = ("windows-1252", "iso-8859-1", "latin1", "us-ascii", "ascii")
# Python leaves five of its bytes undefined, which browsers read as control characters.
_WESTERN_BYTES = codecs.charmap_build(
    "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))
)
# With no label, these may name their encoding inside, or take their page's.
_SELF_LABELLED = re.compile("html|xml|css|script|json")
_MARKS = {"utf-8": codecs.BOM_UTF8, "utf-16-le": codecs.BOM_UTF16_LE, "utf-16-be": codecs.BOM_UTF16_BE}


def original_bytes(text: str, size: int, mime: str, charset: str) -> bytes | None:
    """The only `size` bytes that Chrome decodes to `text`, or None if that cannot be told."""
    label = charset.lower() or ("" if _SELF_LABELLED.search(mime) else "windows-1252")
    found = set()
    # A byte order mark overrides the label, and is dropped from the text.
    for encoding, mark in (*_MARKS.items(), ("utf-8", b"")):
        with suppress(UnicodeError):
            found.add(mark + text.encode(encoding))
    with suppress(UnicodeError, LookupError):
        if label in _WESTERN:
            found.add(codecs.charmap_encode(text, "strict", _WESTERN_BYTES)[0])
        elif label.startswith("utf-16"):
            found.add(text.encode("utf-16-be" if label.endswith("be") else "utf-16-le"))
        elif _SINGLE_BYTE.fullmatch(label):
            found.add(text.encode(label))
        elif label not in ("", "utf-8", "utf8") and not text.isascii():
            return None
    fitting = [data for data in found if len(data) == size]
    return fitting[0] if len(fitting) == 1 else None
