"""Any prefix opens, and damage gives a gap or our one error, never a wrong value."""

import itertools
import zlib

import msgspec
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from cdprecorder import Cassette, CassetteError, Trial
from replay.cassette import blocks
from replay.cassette.block_file import BlockFile
from replay.cassette.records import (
    SUBJECTS,
    Blob,
    CallEnded,
    CallStarted,
    DomChanged,
    Ended,
    RequestEnded,
    RequestSent,
    Started,
    Stream,
)
from replay.cassette.writer import CassetteWriter
from replay.timeline import summary, timeline_lines


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A cassette of many blocks: its path, its bytes and its records."""
    path = tmp_path_factory.mktemp("damage") / "whole.cassette"
    file = BlockFile(path, force=False)
    records = [Started(identity="id", time="2027-01-01T00:00:00Z", covers=list(SUBJECTS))]
    for n in (1, 2, 3):
        changes = msgspec.Raw(msgspec.msgpack.encode([[0, 1, 0, 2, [["p", 1], f"page {n}"]]]))
        records += [
            Blob(at=n, number=n, data=b"body %d" % n),
            DomChanged(at=n, number=n, tab="t", frame="t", changes=changes, snapshot=True),
            RequestSent(at=n, number=n, method="GET", url=f"http://localhost/{n}"),
            RequestEnded(at=n, request=n, body=n),
            CallStarted(at=n, number=n, name="tool", input={"n": n}),
            CallEnded(at=n, call=n, status="completed", output=n),
        ]
    records.append(Ended(at=4, reason="finished"))
    for stream, group in itertools.groupby(records, key=lambda record: record.stream):
        file.append(stream, list(group))
    file.finish()
    file.close()
    return path.with_name("changed.cassette"), path.read_bytes(), records


def assert_sound(original, data):
    """What is read was written, and whatever is missing is covered by a gap."""
    path, _, written = original
    path.write_bytes(data)
    trial = Trial.open(path)
    read = list(trial.cassette.records())
    assert all(record in written for record in read)
    assert all(trial.body(n) in (None, b"body %d" % n) for n in (1, 2, 3))
    for stream, subject in zip(Stream, ("calls", "network", "dom", "bodies"), strict=True):
        if any(record.stream is stream and record not in read for record in written):
            assert Trial.open(path).gaps(subject)
    assert summary(trial)["complete"] == (written[-1] in read)
    assert list(timeline_lines(trial))
    return trial


def test_every_prefix_opens(original):
    data = original[1]
    survivors = [len(assert_sound(original, data[:size]).calls) for size in range(len(data) + 1)]
    assert survivors == sorted(survivors)
    assert set(survivors) == {0, 1, 2, 3}


def test_every_flipped_byte_is_noticed_or_harmless(original):
    data = original[1]
    for position in range(len(data)):
        damaged = data[:position] + bytes([data[position] ^ 0x10]) + data[position + 1 :]
        if position < len(blocks.PREAMBLE):
            with pytest.raises(CassetteError):
                assert_sound(original, damaged)
        else:
            assert len(assert_sound(original, damaged).calls) >= 2


@settings(max_examples=400)
@given(st.data())
def test_splices_are_noticed(original, draw):
    data = original[1]
    position = st.integers(len(blocks.PREAMBLE), len(data))
    start, end = draw.draw(position), draw.draw(position)
    assert_sound(original, data[:start] + draw.draw(st.binary(max_size=60)) + data[end:])


def test_a_block_that_is_cut_out_whole_is_noticed(original):
    path, data, _ = original
    path.write_bytes(data)
    with path.open("rb") as file:
        found = blocks.read_index(file, len(data))
    for block in found:
        assert assert_sound(original, data[: block.offset] + data[block.end :]).gaps()


def with_block(path, packed):
    payload = zstandard.compress(packed)
    block = blocks.Block(0, Stream.MAIN, 0, 0, 0, len(packed), len(payload), zlib.crc32(payload))
    path.write_bytes(blocks.PREAMBLE + block.header() + payload)
    return [gap.reason for gap in Cassette.open(path).gaps()]


@given(st.binary(min_size=2, max_size=200))
def test_a_well_framed_block_of_nonsense_is_damage(original, packed):
    assert any("damaged" in reason for reason in with_block(original[0], packed))


def test_a_block_that_expands_hugely_or_nests_without_end_is_refused(cassette):
    assert "past the limit of 128 MiB" in with_block(cassette, bytes(129 << 20))[0]
    deep = (
        b"\x91\x84\xa6record\xabCallStarted\xa6number\x01\xa4name\xa1x\xa5input" + b"\x91" * 100_000 + b"\x01"
    )
    assert "damaged" in with_block(cassette, deep)[0]


def test_a_value_nested_past_the_limit_is_cut_and_leaves_a_gap(cassette):
    value = "core"
    for _ in range(blocks.MAX_NESTING + 1):
        value = [value]
    with CassetteWriter(cassette) as writer:
        writer.write(CallStarted(number=1, name="deep", input=value))
    trial = Trial.open(cassette)
    assert str(trial.calls[0].input).strip("[]") == "'[redacted]'"
    assert "nested more than 100 deep" in trial.gaps()[0].reason


def test_reading_calls_decodes_no_other_stream(original, monkeypatch):
    path, data, _ = original
    path.write_bytes(data)
    decoded, decode = [], blocks.decode
    monkeypatch.setattr(
        blocks, "decode", lambda packed: decoded.extend(decode(packed).records) or decode(packed)
    )
    trial = Trial.open(path)
    assert (len(trial.calls), trial.gaps("calls")) == (3, [])
    assert {record.stream for record in decoded} == {Stream.MAIN}
