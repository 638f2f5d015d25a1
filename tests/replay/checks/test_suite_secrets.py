import msgspec
import pytest

from tests.support.grading import report_on

LOGIN = {"user": "ada", "password": "made-up-Horse-7"}


@pytest.mark.parametrize(
    "check",
    [
        {"calls": [{"name": "login", "input": LOGIN}]},
        {"calls": [{"name": "login"}, {"name": "login", "input": LOGIN}]},
        {"critics": {"calls": [{"name": "login", "input": LOGIN}], "fields": {"password": "binary"}}},
        {"effects": {"require": [{"body": LOGIN}]}},
    ],
)
def test_a_password_that_a_check_expects_is_not_in_its_report(run, check):
    report = msgspec.json.encode(report_on(run.call("login", LOGIN).end(), check))
    assert (b"Horse" in report, b"ada" in report) == (False, True)
