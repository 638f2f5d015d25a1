"""Neither this environment's secrets nor a suite's own are in what grading gives."""

import json

import msgspec
import pytest

from tests.support.cassettes import CassetteBuilder
from tests.support.grading import report_on

SECRET = "Tr0ub4dor-horse!"


def graded(cassette, check):
    trial = (
        CassetteBuilder(cassette)
        .page('<input id="password" live-value="x"></input>')
        .call("reset", output="no")
        .end()
    )
    return msgspec.json.encode(report_on(trial, check)).decode()


@pytest.mark.parametrize(
    "check",
    [
        {"calls": [{"name": "reset", "output": f"New password: {SECRET}"}]},
        {"calls": [{"name": "reset", "output": json.dumps({"password": SECRET})}]},
        {"calls": [{"name": "reset", "input": {"password": SECRET}}]},
        {"effects": {"require": [{"body": {"$contains": f"password={SECRET}"}}]}},
        {"effects": {"require": [{"url": f"https://ada:{SECRET}@shop.test/*"}]}},
        {"dom": {"selector": "form input#password", "value": SECRET}},
        {"dom": {"selector": "#password", "value": SECRET}},
        {"answer": f"Your password is {SECRET}"},
        {"judge": f"It logs in with the password {SECRET}."},
    ],
)
def test_a_secret_that_a_check_expects(cassette, check):
    report = graded(cassette, check)
    assert SECRET not in report and "[redacted]" in report


def test_a_variable_in_a_checks_exception(cassette, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", SECRET)

    def oracle(trial):
        raise OSError(f"cannot log in with {SECRET}")

    assert "cannot log in with [redacted]" in graded(cassette, {"python": oracle})
