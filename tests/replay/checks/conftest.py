import pytest

from tests.support.grading import report_on


@pytest.fixture
def graded():
    """The result of one check, written as in a suite."""

    return lambda check, trial: report_on(trial, check).checks[0]
