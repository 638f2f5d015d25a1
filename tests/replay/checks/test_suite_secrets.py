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
        {"calls": [{"name": "login", "input": {"password": {"$contains": "Horse"}}}]},
        {"calls": [{"name": "login", "input": {"account": LOGIN}}]},
        {"effects": {"require": [{"body": LOGIN}]}},
    ],
)
@pytest.mark.parametrize("given", [LOGIN, {"user": "ada"}, {"user": "ada", "password": ""}])
def test_a_password_that_a_check_expects_is_not_in_its_report(run, check, given):
    report = msgspec.json.encode(report_on(run.call("login", given).end(), check))
    assert (b"Horse" in report, b"ada" in report) == (False, True)


@pytest.mark.parametrize("status", ["pending", "completed"])
@pytest.mark.parametrize("output", [{"password": "hunter2-Xy9"}, {"password": ["hunter2-Xy9"]}])
def test_an_expected_output_is_reported_without_its_password(run, graded, status, output):
    trial = run.call("reset", output={"password": [False]}, status=status).end()
    result = graded({"calls": [{"name": "reset", "output": output}]}, trial)
    assert (result.verdict, "hunter2" in repr(result)) == ("fail", False)
