"""Compression. Small blocks continue one zstd frame, so that each profits from those before it.

Bodies and the DOM share their frames, since a page's tree repeats its HTML and its API's replies.
The main stream shares nothing: damage to one of its blocks costs no other.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import accumulate

import zstandard

from replay.cassette.blocks import MAX_BLOCK_BYTES, Block, DamagedBlock
from replay.cassette.records import Stream

# A frame takes no more blocks after this many bytes, which bounds the work of reading any one of them.
_FRAME_BYTES = 1 << 20
_LANES = {Stream.ACTIVITY: "activity", Stream.DOM: "content", Stream.BLOBS: "content"}
_THOROUGH = zstandard.ZstdCompressionParameters.from_level(9, window_log=21, hash_log=18, chain_log=17)


@dataclass
class _Frame:
    compressor: "zstandard.ZstdCompressionObj"
    last: int
    size: int = 0


def alone(packed: bytes, *, harder: bool = False) -> bytes:
    """As a frame of its own."""
    return zstandard.compress(packed, (1 if len(packed) >= _FRAME_BYTES else 9) + 3 * harder)


class Compressor:
    def __init__(self) -> None:
        self._frames: dict[str, _Frame] = {}

    def end_frame_with(self, sequence: int) -> None:
        """No further block will continue this one."""
        self._frames = {lane: frame for lane, frame in self._frames.items() if frame.last != sequence}

    def compress(self, stream: Stream, sequence: int, packed: bytes) -> tuple[bytes, int]:
        """The payload, and the sequence number of the block that it continues: its own if none."""
        if len(packed) >= _FRAME_BYTES or stream not in _LANES:
            return alone(packed), sequence
        frame = self._frames.get(_LANES[stream])
        if frame is None or frame.size >= _FRAME_BYTES:
            compressor = zstandard.ZstdCompressor(compression_params=_THOROUGH).compressobj()
            frame = self._frames[_LANES[stream]] = _Frame(compressor, sequence)
        continues, frame.last = frame.last, sequence
        frame.size += len(packed)
        payload = frame.compressor.compress(packed) + frame.compressor.flush(
            zstandard.COMPRESSOBJ_FLUSH_BLOCK
        )
        return payload, continues


class Decompressor:
    """Keeps the frame that each lane last used, so that reading in either direction decompresses it once."""

    def __init__(self, blocks: Iterable[Block], read_payload: Callable[[Block], bytes]) -> None:
        self._by_sequence = {block.sequence: block for block in blocks}
        self._read_payload = read_payload
        self._next = {
            block.continues: block for block in self._by_sequence.values() if not block.starts_frame
        }
        self._kept: dict[str | None, dict[Block, bytes]] = {}

    def verify(self, blocks: list[Block]) -> None:
        """Check the checksums of these blocks and of those that they need, without decompressing."""
        checked: set[Block] = set()
        for block in reversed(blocks):
            for needed in () if block in checked else self._frame_up_to(block):
                self._read_payload(needed)
                checked.add(needed)

    def from_on(self, block: Block) -> list[Block]:
        """The block, and those that need it."""
        chain = [block]
        while later := self._next.get(chain[-1].sequence):
            chain.append(later)
        return chain

    def _frame_up_to(self, block: Block) -> list[Block]:
        chain = [block]
        while not chain[-1].starts_frame:
            if not (earlier := self._by_sequence.get(chain[-1].continues)):
                raise DamagedBlock("a block is missing")
            chain.append(earlier)
        if sum(each.packed_size for each in chain) > MAX_BLOCK_BYTES:
            raise DamagedBlock(f"a block expands past the limit of {MAX_BLOCK_BYTES >> 20} MiB")
        return chain[::-1]

    def read(self, block: Block) -> bytes:
        lane = _LANES.get(block.stream)
        if block not in self._kept.get(lane, ()):
            self._kept[lane] = self._decompress(block)
        return self._kept[lane][block]

    def _decompress(self, wanted: Block) -> dict[Block, bytes]:
        chain = self._frame_up_to(wanted)
        payloads = list(map(self._read_payload, chain))
        size = sum(block.packed_size for block in chain)
        try:
            while (later := self._next.get(chain[-1].sequence)) and (
                size := size + later.packed_size
            ) <= 2 * _FRAME_BYTES:
                payloads.append(self._read_payload(later))
                chain.append(later)
        except DamagedBlock:
            pass  # it is reported when that block is asked for
        ends = list(accumulate(block.packed_size for block in chain))
        try:
            packed = zstandard.ZstdDecompressor().stream_reader(b"".join(payloads)).read(ends[-1])
        except zstandard.ZstdError as error:
            raise DamagedBlock(f"a block does not decompress ({error})") from None
        return {block: packed[end - block.packed_size : end] for block, end in zip(chain, ends, strict=True)}
