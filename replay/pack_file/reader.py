"""An open pack. It holds no file open, and reads by range."""

from replay.pack_file.index import HEADER_SIZE, read_header, read_index
from replay.pack_file.parity import Parity, Read
from replay.pack_file.pieces import Pieces


class PackFile:
    def __init__(self, name: str, read: Read, size: int) -> None:
        header = read_header(name, read, size)
        self._read, self._header = read, header
        self.entries = read_index(name, read, header)
        self.pieces = Pieces(header.data_reader(read), header.data_size)

    def is_intact(self) -> bool:
        """Whether no byte is damaged, not even one that has a spare copy or can be repaired."""
        header, read = self._header, self._read
        if read(0, HEADER_SIZE) != header.encoded():
            return False
        parity = Parity(header.data_reader(read), header.data_size)
        closing = read(HEADER_SIZE, header.index_size) + header.encoded()
        if read(header.data_start + parity.end, len(closing) + 1) != closing:
            return False
        offset = header.data_start + header.data_size
        for expected in parity.encoded():
            if read(offset, len(expected)) != expected:
                return False
            offset += len(expected)
        return True
