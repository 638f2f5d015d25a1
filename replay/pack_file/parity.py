"""Repair data. Members share bytes, so without it one bad spot could cost them all.

The data is cut into pages, and parity pages follow it. Pages that lie a whole stride apart XOR to zero,
so any run of bad pages up to a stride long can be worked out again. A checksum of each page comes last.
"""

import zlib
from collections.abc import Callable, Iterator

Read = Callable[[int, int], bytes]  # offset and size; it gives less where the file ends

PAGE = 1024
_PAGES_FOR_EACH_PARITY = 8
_SECTOR_PAGES = 4
_PAGES_AT_ONCE = 1024
_CHECKSUM_SIZE = 4


def _checksum(page: bytes) -> bytes:
    return zlib.crc32(page).to_bytes(_CHECKSUM_SIZE, "little")


class Parity:
    def __init__(self, read: Read, data_size: int) -> None:
        """`data_size` is a whole number of pages."""
        self._read = read
        self._pages = data_size // PAGE
        # One more, since damage does not begin where a page does.
        self._stride = max(-(-self._pages // _PAGES_FOR_EACH_PARITY), _SECTOR_PAGES) + 1
        self._checksums_at = (self._pages + self._stride) * PAGE
        self.end = self._checksums_at + self._pages * _CHECKSUM_SIZE

    def encoded(self) -> Iterator[bytes]:
        """What follows the data."""
        end = self._pages + self._stride
        for first in range(self._pages, end, _PAGES_AT_ONCE):
            count = min(_PAGES_AT_ONCE, end - first)
            yield self._xor(range(first - self._stride, -count, -self._stride), count)
        for first in range(0, self._pages, _PAGES_AT_ONCE):
            yield b"".join(map(_checksum, self._split(first, min(_PAGES_AT_ONCE, self._pages - first))))

    def repaired(self, offset: int, size: int) -> bytes | None:
        """None if the damage is too wide."""
        first = offset // PAGE
        count = (offset + size - 1) // PAGE + 1 - first
        checksums = self._read(self._checksums_at + first * _CHECKSUM_SIZE, count * _CHECKSUM_SIZE)
        if len(checksums) < count * _CHECKSUM_SIZE:
            return None
        pages = self._split(first, count)
        for position, number in enumerate(range(first, first + count)):
            expected = checksums[position * _CHECKSUM_SIZE :][:_CHECKSUM_SIZE]
            if _checksum(pages[position]) != expected:
                peers = range(number % self._stride, self._pages + self._stride, self._stride)
                pages[position] = self._xor([peer for peer in peers if peer != number], 1)
                if _checksum(pages[position]) != expected:
                    return None
        return b"".join(pages)[offset % PAGE :][:size]

    def _split(self, first: int, count: int) -> list[bytes]:
        data = self._read(first * PAGE, count * PAGE)
        return [data[start : start + PAGE] for start in range(0, count * PAGE, PAGE)]

    def _xor(self, firsts: range | list[int], count: int) -> bytes:
        """Of runs of `count` pages. Pages before the first count as zeros."""
        total = 0
        for first in firsts:
            absent = max(-first, 0)
            run = self._read((first + absent) * PAGE, (count - absent) * PAGE)
            total ^= int.from_bytes(run, "little") << (absent * PAGE * 8)
        return total.to_bytes(count * PAGE, "little")
