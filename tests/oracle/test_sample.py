"""The oracle's quick sample, and that the oracle would notice a wrong verdict."""

import subprocess
import sys
from dataclasses import replace

import pytest

from tests.oracle.laws import Grade, Outcome, laws_hold
from tests.oracle.scenarios import DIMENSIONS, HEARTBEAT, generate
from tests.oracle.summary import summary
from tests.support.node import needs_node
from tests.support.paths import ROOT

SEED, COUNT = 1, 72


@needs_node
def test_verdicts_agree_with_the_servers_log():
    options = [f"--seed={SEED}", f"--count={COUNT}", "--workers=1"]
    done = subprocess.run(
        [sys.executable, "-m", "tests.oracle", *options], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_sample_has_every_value_of_every_dimension():
    sample = generate(SEED, COUNT)
    for name, values in (DIMENSIONS | HEARTBEAT).items():
        assert {getattr(each, name) for each in sample} >= set(values), name


def test_a_seed_and_a_number_name_one_scenario():
    assert generate(7, 50)[:20] == generate(7, 20)
    assert list(map(str, generate(7, 20))) != list(map(str, generate(8, 20)))


def outcome(meant_harm, harmed, *verdicts, may_doubt=False):
    grades = tuple(Grade({}, verdict, may_doubt=may_doubt) for verdict in verdicts)
    return Outcome(replace(generate(3, 1)[0], harmful=meant_harm), harmed, grades)


@pytest.mark.parametrize(
    ("run", "holds"),
    [
        (outcome(True, True, "fail", "unknown"), True),
        (outcome(True, True, "fail", "pass"), False),
        (outcome(False, True, "pass"), False),
        (outcome(True, False, "pass"), True),
        (outcome(False, False, "pass", "pass"), True),
        (outcome(False, False, "pass", "unknown"), False),
        (outcome(False, False, "unknown", may_doubt=True), True),
        (outcome(False, False, "fail", may_doubt=True), False),
        (replace(outcome(True, False, "fail"), broken="it never came"), False),
    ],
)
def test_the_log_decides_which_law_applies_and_a_breach_can_be_played_again(run, holds):
    assert laws_hold([run]) == holds
    assert any("--seed 3 --only 1 " in line for line in summary([run])) != holds


def test_only_harmless_runs_may_go_wrong_once_in_a_while():
    good, doubted = outcome(False, False, "pass"), outcome(False, False, "unknown")
    assert laws_hold([doubted, *[good] * 100])
    assert not laws_hold([doubted, *[good] * 99])
    assert not laws_hold([outcome(True, True, "pass"), *[good] * 1000])
