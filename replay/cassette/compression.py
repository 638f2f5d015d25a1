"""Compression. Small blocks continue one zstd frame, so that each profits from those before it.

Blocks that may share a frame are in one lane. The main stream has none: damage to one of its blocks costs no other.
"""

import re
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

import zstandard

from replay.cassette.blocks import MAX_BLOCK_BYTES, Block, DamagedBlock
from replay.cassette.records import Blob, Record, Stream

# A frame takes no more blocks after this many bytes, which bounds the work of reading any one of them.
_FRAME_BYTES = 1 << 20
_KEPT_BYTES = 8 << 20
_SHORT_BODY_BYTES = 4096
_ASSET = re.compile("script|css|font|image|video|audio|wasm")
_THOROUGH = zstandard.ZstdCompressionParameters.from_level(9, window_log=21, hash_log=18, chain_log=17)


Lane = Literal["activity", "content", "messages", "assets"]
_LANES: dict[Stream, Lane] = {Stream.ACTIVITY: "activity", Stream.DOM: "content"}


def lane_of(record: Record) -> Lane | None:
    """A check reads what was sent and the short answers, so these are not behind megabytes of scripts.

    Other bodies go with the DOM, since a page's tree repeats its HTML and its API's replies.
    """
    if not isinstance(record, Blob):
        return _LANES.get(record.stream)
    if not record.outgoing and _ASSET.search(record.mime):
        return "assets"
    return "messages" if record.outgoing or len(record.data) <= _SHORT_BODY_BYTES else "content"


class _Context(threading.local):
    """Making one costs more than decompressing a small block."""

    def __init__(self) -> None:
        self.decompressor = zstandard.ZstdDecompressor()


_context = _Context()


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

    def compress(self, lane: Lane | None, sequence: int, packed: bytes) -> tuple[bytes, int]:
        """The payload, and the sequence number of the block that it continues: its own if none."""
        if len(packed) >= _FRAME_BYTES or lane is None:
            return alone(packed), sequence
        frame = self._frames.get(lane)
        if frame is None or frame.size >= _FRAME_BYTES:
            compressor = zstandard.ZstdCompressor(compression_params=_THOROUGH).compressobj()
            frame = self._frames[lane] = _Frame(compressor, sequence)
        continues, frame.last = frame.last, sequence
        frame.size += len(packed)
        payload = frame.compressor.compress(packed) + frame.compressor.flush(
            zstandard.COMPRESSOBJ_FLUSH_BLOCK
        )
        return payload, continues


class Decompressor:
    """Keeps the latest frames, so that reading in either direction decompresses each once."""

    def __init__(self, blocks: Iterable[Block], read_payload: Callable[[Block], bytes]) -> None:
        self._by_sequence = {block.sequence: block for block in blocks}
        self._read_payload = read_payload
        self._next = {
            block.continues: block for block in self._by_sequence.values() if not block.starts_frame
        }
        self._kept: OrderedDict[Block, bytes] = OrderedDict()
        self._kept_bytes = 0
        self._lock = threading.Lock()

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
        with self._lock:
            if block not in self._kept:
                self._keep(self._decompress(block))
            return self._kept[block]

    def _keep(self, frame: dict[Block, bytes]) -> None:
        for block, packed in frame.items():
            self._kept_bytes += len(packed) - len(self._kept.pop(block, b""))
            self._kept[block] = packed
        while self._kept_bytes > _KEPT_BYTES and len(self._kept) > len(frame):
            self._kept_bytes -= len(self._kept.popitem(last=False)[1])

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
            packed = _context.decompressor.stream_reader(b"".join(payloads)).read(ends[-1])
        except zstandard.ZstdError as error:
            raise DamagedBlock(f"a block does not decompress ({error})") from None
        return {block: packed[end - block.packed_size : end] for block, end in zip(chain, ends, strict=True)}
