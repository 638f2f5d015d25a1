import json
import os

import msgspec
import pytest
from click.testing import CliRunner

from cdprecorder.cli import main
from cdprecorder.demo.agents import AGENTS
from cdprecorder.demo.recording import SUITE, prepare_folder
from replay.grading.cassettes import grade
from replay.suites.loading import load_suite
from replay.trial.trial import Trial
from tests.manual.commands import assert_serves, run_line
from tests.support.clients import run_cli
from tests.support.paths import FLIGHTS


class StartsWith(str):
    def __eq__(self, other):
        return other.startswith(self)


FAULTS = {
    "books-by-clicking": [],
    "clicks-the-wrong-fare": [StartsWith("no effect matches"), StartsWith('the answer is "I booked NW101')],
    "compares-fares": [],
    "clicks-through": [],
    "books-unasked": ["bookFlight was called", "#confirmation is visible"],
    "forgets-the-bag": ['the number in #total is 220, expected {"$lt": 200}'],
    "says-none-fits": [],
    "offers-a-stopover": [StartsWith('the answer is "Meridian Blue MB77 flies via Frankfurt')] * 2,
}


def faults_in(report):
    return {
        trial["tags"]["agent"]: [check["message"] for check in trial["checks"] if check["verdict"] != "pass"]
        for trial in report["trials"]
    }


def assert_the_next_steps_work_as_printed(told, folder):
    *reading, view = (line for line in told.partition("Next:\n")[2].splitlines() if "# " not in line)
    as_under_make = {"cwd": folder, "env": {**os.environ, "PATH": os.defpath, "BROWSER": "true"}}
    expected = [(0, "POST /api/bookings/NW101"), (1, "First difference"), (1, "8 trials: 4 pass")]
    for line, (code, text) in zip(reading, expected, strict=True):
        ran = run_line(line, **as_under_make)
        assert ran.returncode == code and text in ran.stdout, (line, ran.stderr)
    assert_serves(view, **as_under_make)


def test_the_demo_replaces_an_earlier_run_and_catches_each_fault(tmp_path):
    folder = tmp_path / "cdprecorder-demo"
    prepare_folder(folder, folder / "report.json")
    (folder / "books-unasked.cassette").write_bytes(b"from an earlier run")
    done = run_cli("demo", cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "8 trials: 4 pass, 4 fail" in done.stdout
    assert "NOT RUN" not in done.stdout
    assert "checkSeats: network:POST:/api/holds/VA214 (blocked) is a write by a read-only tool" in done.stdout
    assert faults_in(json.loads((folder / "report.json").read_text("utf-8"))) == FAULTS

    clicking = Trial.open(folder / "books-by-clicking.cassette")
    assert not clicking.calls and {action.kind for action in clicking.actions} == {"type", "click"}
    assert_the_next_steps_work_as_printed(done.stderr, tmp_path)

    by_tools, by_clicks = (
        Trial.open(folder / f"{name}.cassette") for name in ("compares-fares", "clicks-through")
    )
    assert [call.name for call in by_tools.calls] == ["searchFlights", "getFareDetails", "getFareDetails"]
    assert [call.name for call in by_clicks.calls] == ["searchFlights"]
    assert [action.kind for action in by_clicks.actions] == ["click", "click"]
    assert by_tools.answer == by_clicks.answer
    assert "VA214" in by_tools.answer
    assert by_tools.cassette.started.command == ["python", "-m", "cdprecorder.demo.agents", "compares-fares"]


@pytest.mark.parametrize("name", ["suite.yaml", "report.json", "books-unasked.cassette"])
def test_the_demo_leaves_other_peoples_files_alone(tmp_path, name):
    (tmp_path / name).write_text("mine")
    result = CliRunner().invoke(main, ["demo", "-o", str(tmp_path)])
    assert result.exit_code == 2
    assert "is not the demo's to overwrite" in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_committed_cassettes_get_the_same_verdicts():
    assert (FLIGHTS / "suite.yaml").read_bytes() == SUITE.read_bytes()
    assert faults_in(msgspec.to_builtins(grade(load_suite(SUITE), FLIGHTS))) == FAULTS


@pytest.mark.parametrize("name", AGENTS)
def test_a_committed_cassette_is_whole_and_names_no_path_of_its_machine(name):
    trial = Trial.open(FLIGHTS / f"{name}.cassette")
    assert trial.gaps() == []
    assert trial.conversation[0].text == load_suite(SUITE).case(trial.case).user
    assert trial.cassette.started.command == ["python", "-m", "cdprecorder.demo.agents", name]
