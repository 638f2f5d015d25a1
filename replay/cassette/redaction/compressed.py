"""Bodies that the page itself has compressed, as analytics and some editors do."""

import gzip
import re
import zlib
from collections.abc import Callable

from replay.cassette.blocks import MAX_BODY_BYTES

_GZIP_START = b"\x1f\x8b\x08"
_STARTS = (_GZIP_START, b"\x78\x01", b"\x78\x9c", b"\x78\xda")
# How such a body begins among packed records: after the key `data`, and the length of its bytes.
PACKED_START = re.compile(
    rb"\xa4data(?:\xc4.|\xc5..|\xc6....)(?:%s)" % b"|".join(map(re.escape, _STARTS)), re.DOTALL
)
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


def edit_within(data: bytes, edit: Callable[[bytes], bytes]) -> bytes:
    """`edit` the bytes, or what they hold if they are compressed. It gives its argument back to change nothing."""
    if data.startswith(_STARTS):
        inflating = zlib.decompressobj(_GZIP_OR_ZLIB)
        try:
            plain = inflating.decompress(data, MAX_BODY_BYTES)
        except zlib.error:
            return edit(data)
        if (edited := edit(plain)) == plain:
            return data
        return gzip.compress(edited, mtime=0) if data.startswith(_GZIP_START) else zlib.compress(edited)
    return edit(data)
