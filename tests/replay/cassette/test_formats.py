"""Older formats are converted, and what a later release adds costs a gap."""

import math
import zlib

import msgspec
import pytest
import zstandard

from replay.cassette import blocks
from replay.cassette import records as r
from replay.cassette.scrub import scrub
from replay.errors import CassetteError
from replay.trial.trial import Trial

START = {"record": "Started", "identity": "one", "time": ""}
END = {"record": "Ended", "at": 9.0, "reason": "finished"}
CALL = {"record": "CallStarted", "at": 3.0, "number": 1, "name": "book"}


def written(path, version, *streams):
    data = blocks.MAGIC + version.to_bytes(4, "little")
    for stream, records in enumerate(streams):
        payload = zstandard.compress(packed := msgspec.msgpack.encode(records))
        fields = r.Stream(stream), stream, stream, 0, len(packed), len(payload), zlib.crc32(payload)
        data += blocks.Block(0, *fields).header() + payload
    path.write_bytes(data)
    return Trial.open(path)


def and_scrubbed(trial):
    scrub(trial.cassette.path, copy := trial.cassette.path.with_name("copy.cassette"), [])
    return trial, Trial.open(copy)


def causes(trial):
    return [(gap.cause, gap.subjects) for gap in trial.gaps()]


@pytest.mark.parametrize(
    ("clients", "covered"), [(["Playwright"], False), (["cdprecorder"], True), (["cdprecorder", ""], False)]
)
def test_format_1_lacks_the_moves_of_any_client_but_ours(cassette, clients, covered):
    connected = [{"record": "ClientConnected", "at": 1.0, "user_agent": name} for name in clients]
    for trial in and_scrubbed(written(cassette, 1, [START, *connected, END])):
        assert causes(trial) == ([] if covered else [("not_covered", ["moves"])])


def test_format_1_gets_phases_and_causes(cassette):
    gap = {"record": "Gap", "subjects": ["network"], "reason": "the tools ran without a browser"}
    ended = END | {"agent_from": 2.0, "agent_until": 5.0}
    for trial in and_scrubbed(written(cassette, 1, [START, gap, CALL, ended])):
        phases = [(each.at, each.phase) for each in trial.records(r.PhaseChanged)]
        assert phases == [(0, "setup"), (2, "agent"), (5, "cleanup")]
        assert (trial.agent_from, trial.agent_until, trial.finished) == (2, 5, True)
        assert causes(trial)[0] == ("no_browser", ["network"])


@pytest.mark.parametrize(("last", "began"), [(CALL, 3), (CALL | {"setup": True}, math.inf)])
def test_a_format_1_run_that_was_cut_off_is_set_up_until_its_agent_shows(cassette, last, began):
    assert written(cassette, 1, [START | {"provenance": {"task_hash": "x"}}, last]).agent_from == began


@pytest.mark.parametrize(
    ("phases", "interval"),
    [
        ("", (0, math.inf)),
        ("waiting", (0, 1)),
        ("setup", (math.inf, math.inf)),
        ("setup cleanup", (2, 2)),
        ("setup agent waiting cleanup", (2, 3)),
    ],
)
def test_the_agents_time_is_read_from_phases(cassette, phases, interval):
    changes = [r.PhaseChanged(at=at, phase=phase) for at, phase in enumerate(phases.split(), 1)]
    trial = written(cassette, 2, [START, *changes])
    assert (trial.agent_from, trial.agent_until) == interval


@pytest.mark.parametrize(
    "new", [{"record": "Smelled"}, {"record": "EffectSeen", "number": 1, "kind": "smell"}]
)
def test_what_a_later_release_defines_costs_a_gap_in_its_stream(cassette, new):
    request = {"record": "RequestSent", "at": 4.0, "number": 1, "method": "GET", "url": "http://site.test/"}
    start = START | {"covers": [*r.SUBJECTS, "smells"]}
    for trial in and_scrubbed(written(cassette, 2, [start, CALL, END], [new, request])):
        assert causes(trial) == [("unknown_record", ["network", "bodies", "effects", "console"])]
        assert (len(trial.calls), len(trial.requests), trial.cassette.damage()) == (1, 1, [])


def test_a_known_record_that_is_malformed_is_still_damage(cassette):
    assert causes(written(cassette, 2, [START, CALL | {"name": 5}, END]))[0][0] == "damage"


@pytest.mark.parametrize(("version", "advice"), [(0, "no release wrote"), (blocks.FORMAT + 1, "upgrade")])
def test_only_a_later_format_asks_for_an_upgrade(cassette, version, advice):
    with pytest.raises(CassetteError, match=advice):
        written(cassette, version)
