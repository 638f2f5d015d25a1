import os
from pathlib import Path

import pytest

from cdprecorder import InputError, load_suite
from cdprecorder.browser.storage_state import read_storage_state
from replay.files.reading import read_text
from replay.reports.reading import read_report


@pytest.mark.parametrize("read", [load_suite, read_report, read_storage_state])
@pytest.mark.parametrize(
    ("content", "size", "cause"),
    [
        (b"{", 5 << 30, "is larger than .* MB, the limit for"),
        ("{}".encode("utf-16"), 6, "is not UTF-8 text"),
        (b"version https://git-lfs.github.com/spec/v1\n", 43, "is a Git LFS pointer"),
    ],
)
def test_each_kind_of_file_is_refused_alike(tmp_path, read, content, size, cause):
    (path := tmp_path / "a.json").write_bytes(content)
    os.truncate(path, size)
    with pytest.raises(InputError, match=f"a.json {cause}"):
        read(path)
    path.unlink()


def test_a_file_at_the_limit_is_read_without_its_byte_order_mark(tmp_path):
    (path := tmp_path / "a").write_text(text := "é" + "x" * 1_999_995, "utf-8-sig")
    assert read_text(path, "a note", 2) == text


def test_an_endless_file_is_refused():
    with pytest.raises(InputError, match="larger than 1 MB"):
        read_text(Path("/dev/zero"), "a note", 1)
