"""What each released format stored still opens whole. Never write these files again."""

import json
import shutil
from copy import copy
from pathlib import Path
from typing import get_args

import pytest

from cdprecorder import Trial, grade, load_suite, read_report, verify_pack, write_report
from replay.cassette.records import AnyRecord, Ended, Started
from replay.cassette.writer import CassetteWriter, new_start
from replay.exports.json_lines import json_lines
from tests.support.node import ROOT

FROZEN = ROOT / "cassettes/formats"
each_format = pytest.mark.parametrize("number", [1, 2])


def as_before(now, then):
    """`now` without the fields that later releases added."""
    if isinstance(then, dict):
        return {name: as_before(now[name], value) for name, value in then.items()}
    return [as_before(*pair) for pair in zip(now, then, strict=True)] if isinstance(then, list) else now


def assert_whole(cassette, number):
    written = list(map(json.loads, (FROZEN / f"{number}.jsonl").read_text().splitlines()))
    read = list(map(json.loads, json_lines(Trial.open(cassette))))
    assert as_before(read, written) == written


def verdicts(report):
    return [(each.kind, each.verdict, each.evidence) for each in report.trials[0].checks]


def assert_graded_as_before(cassette, number):
    now = verdicts(grade(load_suite(FROZEN / f"{number}.suite.yaml"), cassette))
    assert now == verdicts(read_report(FROZEN / f"{number}.report.json"))
    assert ("judge", "fail") in [(kind, verdict) for kind, verdict, _ in now]


@each_format
def test_a_cassette_gives_every_record_as_it_was_written(number):
    assert_whole(FROZEN / f"{number}.cassette", number)


def test_format_1_still_means_the_same():
    trial = Trial.open(FROZEN / "1.cassette")
    call, _ = trial.calls
    assert (call.name, call.input, call.output) == ("save", {"note": "tea"}, {"saved": True})
    assert {"POST", "localStorage.setItem", "websocket.send"} <= {
        each.operation for each in trial.effects_of(call)
    }
    assert (trial.page().select("#out")[0].text, trial.answer, trial.tokens) == ("Saved tea", "Saved.", 18)


def test_format_2_still_means_the_same():
    trial = Trial.open(FROZEN / "2.cassette")
    assert [(each.kind, each.target, each.text) for each in trial.actions[2:5]] == [
        ("type", "#note", "green tea"),
        ("type", "#pw", "[redacted:1]"),
        ("select", "#shelf", "low"),
    ]
    assert {"POST", "localStorage.setItem", "websocket.send"} <= {
        each.operation for each in trial.effects_of(trial.actions[6])
    }
    page = trial.page()
    assert (page.select("#out")[0].text, page.select("#pin")[0].checked) == ("Saved green tea", True)
    assert (trial.calls[0].output, trial.answer, trial.tokens) == ({"notes": 1}, "Saved.", 36)


def test_every_type_of_record_survives_being_written_and_read(cassette):
    frozen = Trial.open(FROZEN / "2.cassette")
    written = [record for record in frozen.cassette.records() if not isinstance(record, Started | Ended)]
    writer = CassetteWriter(cassette, new_start())
    for record in written:
        writer.write(copy(record))
    writer.close(frozen.ended)
    read = list(Trial.open(cassette).cassette.records())
    assert set(map(type, read)) == set(get_args(AnyRecord))
    assert [record for record in written if record not in read] == []


@each_format
def test_a_pack_gives_its_members_and_their_rulings(tmp_path, number):
    frozen = Path(shutil.copy(FROZEN / f"{number}.cassettes", tmp_path))  # away from the replies beside it
    assert verify_pack(frozen) == []
    for member in range(1, number + 1):
        assert_whole(frozen / f"{member}.cassette", member)
    assert_graded_as_before(frozen / f"{number}.cassette", number)


def test_members_that_share_pieces_open_whole():
    for name, last_call in ("books-unasked", "bookFlight"), ("compares-fares", "getFareDetails"):
        trial = Trial.open(FROZEN / f"1.cassettes/flights/{name}.cassette")
        assert (trial.calls[-1].name, trial.cassette.losses()) == (last_call, [])
        assert trial.page().select("h1")


@each_format
def test_a_report_reads_back_whole(tmp_path, number):
    frozen, again = FROZEN / f"{number}.report.json", tmp_path / "again.json"
    write_report(read_report(frozen), again)
    then, now = (json.loads(file.read_bytes()) for file in (frozen, again))
    assert as_before(now, then) == then


@each_format
def test_a_suite_and_a_stored_judge_reply_give_the_verdicts_they_gave(number):
    assert_graded_as_before(FROZEN / f"{number}.cassette", number)
