"""A cassette of each released format still opens whole. Never record these again."""

import json
from typing import get_args

from cdprecorder import Trial
from replay.cassette.blocks import FORMAT
from replay.cassette.records import AnyRecord
from replay.exports.json_lines import json_lines
from tests.support.node import ROOT

FROZEN = ROOT / "cassettes/formats"


def test_format_1_gives_every_record_as_it_was_written():
    written = list(map(json.loads, (FROZEN / "1.jsonl").read_text().splitlines()))
    read = list(map(json.loads, json_lines(Trial.open(FROZEN / "1.cassette"))))
    # Later releases may add fields.
    assert [{name: now[name] for name in then} for then, now in zip(written, read, strict=True)] == written


def test_format_1_still_means_the_same():
    trial = Trial.open(FROZEN / "1.cassette")
    call, _ = trial.calls
    assert (call.name, call.input, call.output) == ("save", {"note": "tea"}, {"saved": True})
    assert {"POST", "localStorage.setItem", "websocket.send"} <= {
        each.operation for each in trial.effects_of(call)
    }
    assert (trial.page().select("#out")[0].text, trial.answer, trial.tokens) == ("Saved tea", "Saved.", 18)


def test_the_present_format_is_frozen_with_every_type_of_record():
    kinds = {type(record) for record in Trial.open(FROZEN / f"{FORMAT}.cassette").cassette.records()}
    assert kinds == set(get_args(AnyRecord))
