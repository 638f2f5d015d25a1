"""What is really in a cassette file, read from the format's description and not by the product's reader."""

import struct

import zstandard

_HEADER = struct.Struct("<4sBIIIIIII")


def everything_in(path):
    """The file itself, and every block in it, decompressed."""
    data, offset = path.read_bytes(), 12
    parts, frames = [data], {}
    while offset + _HEADER.size <= len(data):
        mark, _, sequence, continues, _, _, size, _, _ = _HEADER.unpack_from(data, offset)
        if mark != b"\xf0BLK" or sequence in frames:
            break  # the index
        offset += _HEADER.size + size
        frames[sequence] = frames.get(continues) or zstandard.ZstdDecompressor().decompressobj()
        parts.append(frames[sequence].decompress(data[offset - size : offset]))
    return b"\n".join(parts)
