"""Damage to a pack is repaired, or becomes a gap. It never gives a wrong value."""

import random

import pytest

from cdprecorder import Cassette, CassetteError, pack, unpack, verify_pack
from replay.files.locations import open_pack
from replay.pack_file.parity import PAGE, Parity


@pytest.fixture
def sound(runs, tmp_path):
    """The pack's bytes, and each member's records."""
    pack(runs, tmp_path / "sound.cassettes")
    records = {path.name: list(Cassette.open(path).records()) for path in sorted(runs.iterdir())}
    return (tmp_path / "sound.cassettes").read_bytes(), records


def spoiled(data, start, length):
    return data[:start] + bytes(byte ^ 0x5A for byte in data[start : start + length]) + data[start + length :]


def fate(path, records):
    try:
        cassette = Cassette.open(path)
    except CassetteError:
        return "lost"
    gaps, read = cassette.damage(), list(cassette.records())
    assert all(record in records for record in read)
    assert bool(gaps) == (read != records)
    return "gaps" if gaps else "whole"


def test_one_damaged_stretch_anywhere_costs_no_member(sound, tmp_path):
    (data, records), draw = sound, random.Random(1)
    for number, start in enumerate([0, 40, len(data) - 1, *range(100, len(data), len(data) // 100)]):
        path = tmp_path / f"{number}.cassettes"
        path.write_bytes(spoiled(data, start, draw.choice([1, 50, len(data) // 10])))
        assert {fate(path / name, each) for name, each in records.items()} == {"whole"}, start
        [problem] = verify_pack(path)
        assert "every member reads whole" in problem
    pack(path, path, force=True)
    assert verify_pack(path) == []


def test_any_damage_gives_gaps_and_no_wrong_record(sound, tmp_path):
    (data, records), draw, fates = sound, random.Random(2), set()
    for number in range(80):
        damaged = data
        for _ in range(draw.randint(1, 4)):
            damaged = spoiled(damaged, draw.randrange(len(data)), draw.choice([1, 3000, 20_000]))
        (path := tmp_path / f"{number}.cassettes").write_bytes(damaged)
        fates |= {fate(path / name, each) for name, each in records.items()}
    assert fates == {"whole", "gaps", "lost"}


def test_a_member_that_is_past_repair_costs_no_other(sound, tmp_path):
    data, records = sound
    opened = open_pack(tmp_path / "sound.cassettes")
    start = opened._header.data_start
    last = opened.entries["3.cassette"]
    without_parity = data[: start + last.offset + last.size]
    (path := tmp_path / "cut.cassettes").write_bytes(spoiled(without_parity, start + last.offset, 1))
    assert [fate(path / name, each) for name, each in records.items()] == ["whole"] * 3 + ["lost"]
    with pytest.raises(CassetteError, match="3 of 4 cassettes were taken out"):
        unpack(path, tmp_path / "out")
    assert [fate(tmp_path / "out" / name, each) for name, each in records.items()] == ["whole"] * 3 + ["lost"]


@pytest.mark.parametrize("pages", [1, 5, 41, 9001])
def test_parity_repairs_the_first_and_last_pages_at_any_size(pages):
    data = random.Random(pages).randbytes(pages * PAGE)

    def parity_of(file):
        return Parity(lambda offset, size: file[offset : offset + size], len(data))

    whole = data + b"".join(parity_of(data).encoded())
    assert len(whole) == parity_of(data).end
    for start in 0, len(data) // 2, len(data) - 10:
        assert parity_of(spoiled(whole, start, 4096)).repaired(start, 10) == data[start : start + 10]
