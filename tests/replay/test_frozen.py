"""What each released format stored still opens whole. Never write these files again."""

import json
import shutil
from copy import copy
from pathlib import Path
from typing import get_args

from cdprecorder import Trial, grade, load_suite, read_report, verify_pack, write_report
from replay.cassette.records import (
    ActionRevised,
    AnyRecord,
    ConsoleDetailed,
    Emulated,
    Ended,
    FailedCommand,
    GaveUp,
    ModelReplied,
    PageShown,
    PhaseChanged,
    RandomSeeded,
    Reached,
    RequestWithheld,
    SecretRemoved,
    Started,
    TaskGiven,
    TimeZoneSeen,
    Turn,
    TurnsTaken,
)
from replay.cassette.writer import CassetteWriter, new_start
from replay.exports.json_lines import json_lines
from tests.support.node import ROOT

FROZEN = ROOT / "cassettes/formats"


def as_before(now, then):
    """`now` without the fields that later releases added."""
    if isinstance(then, dict):
        return {name: as_before(now[name], value) for name, value in then.items()}
    return [as_before(*pair) for pair in zip(now, then, strict=True)] if isinstance(then, list) else now


def test_format_1_gives_every_record_as_it_was_written():
    written = list(map(json.loads, (FROZEN / "1.jsonl").read_text().splitlines()))
    read = list(map(json.loads, json_lines(Trial.open(FROZEN / "1.cassette"))))
    assert as_before(read, written) == written


def test_format_1_still_means_the_same():
    trial = Trial.open(FROZEN / "1.cassette")
    call, _ = trial.calls
    assert (call.name, call.input, call.output) == ("save", {"note": "tea"}, {"saved": True})
    assert {"POST", "localStorage.setItem", "websocket.send"} <= {
        each.operation for each in trial.effects_of(call)
    }
    assert (trial.page().select("#out")[0].text, trial.answer, trial.tokens) == ("Saved tea", "Saved.", 18)


def test_every_type_of_record_survives_being_written_and_read(cassette):
    """The present format may change until it is released. Then it is frozen as the first was."""
    frozen = Trial.open(FROZEN / "1.cassette")
    old = [record for record in frozen.cassette.records() if not isinstance(record, Started | Ended)]
    reached = Reached(at=1, frame="tab", node=7, role="button", point=(1, 2), size=(3, 4))
    written = [
        *old,
        ActionRevised(at=1, number=1, kind="drag", reached=reached, path=[(1, 2)], modifiers=["Alt"]),
        FailedCommand(at=1, number=1, kind="command", target="DOM.getBoxModel", error="No node"),
        Emulated(at=1, tab="tab", method="Emulation.setLocaleOverride", arguments={"locale": "pl"}),
        GaveUp(at=1, tab="tab", target="#pay", until=2),
        ConsoleDetailed(at=1, message=1, objects=[{"items": [1]}]),
        PageShown(at=1, tab="tab", frame="tab", size=(390, 600), scrolls=[(1, 0, 80.5)], canvases=[(7, 1)]),
        PhaseChanged(at=1, phase="waiting"),
        RequestWithheld(at=1, request=1),
        RandomSeeded(at=1, seed="0f" * 16, place="top.0", path="/"),
        TimeZoneSeen(at=1, zone="Europe/Warsaw"),
        TurnsTaken(at=1, document=0, turns=[Turn(2, 1, 64, "ran", 1, [1e12, 2], [16.5, 1])]),
        SecretRemoved(at=1, placeholder=1, variable="SHOP_PASSWORD"),
        TaskGiven(at=1, prompt="Order tea", messages=[{"role": "user", "text": "Hello"}], seed=42),
        ModelReplied(at=1, model_call=1, status=200, reused_from="another"),
    ]
    writer = CassetteWriter(cassette, new_start())
    for record in written:
        writer.write(copy(record))
    writer.close(frozen.ended)
    read = list(Trial.open(cassette).cassette.records())
    assert set(map(type, read)) == set(get_args(AnyRecord))
    assert [record for record in written if record not in read] == []


def test_a_format_1_pack_gives_its_members_and_their_rulings(tmp_path):
    frozen = Path(shutil.copy(FROZEN / "1.cassettes", tmp_path))  # away from the replies beside it
    assert verify_pack(frozen) == []
    written = list(map(json.loads, (FROZEN / "1.jsonl").read_text().splitlines()))
    read = list(map(json.loads, json_lines(Trial.open(frozen / "1.cassette"))))
    assert as_before(read, written) == written
    [graded] = grade(load_suite(FROZEN / "1.suite.yaml"), frozen / "1.cassette").trials
    assert ("judge", "fail", ["call:1"]) in [
        (each.kind, each.verdict, each.evidence) for each in graded.checks
    ]
    for name, last_call in ("books-unasked", "bookFlight"), ("compares-fares", "getFareDetails"):
        trial = Trial.open(frozen / f"flights/{name}.cassette")
        assert (trial.calls[-1].name, trial.cassette.losses()) == (last_call, [])
        assert trial.page().select("h1")


def test_a_format_1_report_reads_back_whole(tmp_path):
    write_report(read_report(FROZEN / "1.report.json"), tmp_path / "again.json")
    then, now = (
        json.loads(file.read_bytes()) for file in (FROZEN / "1.report.json", tmp_path / "again.json")
    )
    assert as_before(now, then) == then


def test_a_format_1_suite_and_stored_judge_reply_give_the_verdicts_they_gave():
    reports = (
        read_report(FROZEN / "1.report.json"),
        grade(load_suite(FROZEN / "1.suite.yaml"), FROZEN / "1.cassette"),
    )
    then, now = (
        [(each.kind, each.verdict, each.evidence) for each in one.trials[0].checks] for one in reports
    )
    assert now == then
    assert ("judge", "fail", ["call:1"]) in now
