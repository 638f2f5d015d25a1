"""What the fuzzers have found, each in its smallest form."""

import math

import msgspec
import pytest

from cdprecorder import Trial
from tests.fuzz.targets import framed, pack_seeds, read_cassette, read_pack, read_stream, stream_seeds
from tests.support.cassettes import CassetteBuilder

CALL = {"record": "CallStarted", "number": 1, "name": "x"}


@pytest.mark.parametrize(
    ("stream", "record"),
    [
        (0, {"record": "Started", "identity": "", "time": "2027-01-02T05::8251.820+00:00"}),
        (0, {**CALL, "input": {"a": {1: 2}}}),
        (0, {**CALL, "input": {(1,): 2}}),
        (0, {**CALL, "input": b"bytes"}),
        (0, {**CALL, "at": math.nan}),
        (1, {"record": "RequestSent", "number": 1, "method": "GET", "url": "http://x/", "at": 1e300}),
    ],
)
def test_a_sound_block_with_an_impossible_value_is_damage(cassette, stream, record):
    data = bytes([stream]) + msgspec.msgpack.encode([record])
    read_cassette(data)
    cassette.write_bytes(framed(data))
    assert Trial.open(cassette).cassette.damage()


def test_changes_that_do_not_decode_export_as_null(cassette):
    from replay.exports.json_lines import json_lines

    changed = {
        "record": "DomChanged",
        "number": 1,
        "tab": "",
        "frame": "",
        "changes": msgspec.Raw(b"\xa1\xff"),
    }
    cassette.write_bytes(framed(b"\2" + msgspec.msgpack.encode([changed])))
    assert '"changes": null' in next(json_lines(Trial.open(cassette)))


def test_a_number_that_json_lacks_is_written_as_text(cassette):
    trial = CassetteBuilder(cassette).call("x", {"n": math.inf}, math.nan).end()
    assert (trial.calls[0].input, trial.calls[0].output, trial.gaps()) == ({"n": "inf"}, "nan", [])


def test_the_pack_seeds_are_read():
    read = [
        [(bool(trial.calls), trial.cassette.damage()) for trial in read_pack(seed)] for seed in pack_seeds()
    ]
    assert read == [[(True, [])] * 3, [(True, [])], [(True, [])]]


def test_the_stream_seeds_are_read():
    assert [read_stream(seed)[index].turns[0].text for index, seed in enumerate(stream_seeds())] == [
        "Hello"
    ] * 4
