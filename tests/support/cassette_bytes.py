"""What is really in a cassette file, read without the product's reader."""

import re

import zstandard

_ZSTD_FRAME = re.compile(rb"\x28\xb5\x2f\xfd")


def everything_in(path):
    """The file itself, and every compressed frame in it, decompressed."""
    data = path.read_bytes()
    frames = [zstandard.ZstdDecompressor().decompressobj().decompress(data[found.start() :])
              for found in _ZSTD_FRAME.finditer(data)]  # fmt: skip
    return b"\n".join([data, *frames])
