import pytest

from replay.grading.trial import grade_trial
from replay.suites.model import Suite
from tests.support.cassettes import CassetteBuilder


@pytest.fixture
def run(tmp_path):
    return CassetteBuilder(tmp_path / "run.cassette")


@pytest.fixture
def graded():
    """The result of one check, written as in a suite."""

    def grade(check, trial):
        suite = Suite.model_validate({"cases": [{"id": "case", "checks": [check]}]})
        return grade_trial(suite, suite.cases[0], trial).checks[0]

    return grade
