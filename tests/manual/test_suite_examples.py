"""The manual's suites, and its parts of suites, grade a real recording."""

import textwrap

import pytest

from cdprecorder import grade, load_suite
from tests.manual.examples import blocks, examples


def whole_suite(text):
    if text.startswith("- "):
        return f"cases:\n- id: find-flight\n  checks:\n{textwrap.indent(text, '  ')}"
    return (
        text if "cases:" in text else f"{text}cases: [{{id: find-flight, checks: [called: searchFlights]}}]"
    )


@pytest.mark.parametrize(("page", "text"), examples("yaml"))
def test_each_check_reaches_a_verdict(page, text, project):
    (project / "checks.py").write_text("".join(blocks(page, "python")), "utf-8")
    (project / "suite.yaml").write_text(whole_suite(text), "utf-8")
    suite = load_suite("suite.yaml")
    [trial] = grade(suite, "run.cassette", case=suite.cases[0].id).trials
    # No judge is asked, and the scripted agent uses no tokens.
    undecided = {check.kind for check in trial.checks if check.verdict not in ("pass", "fail")}
    assert trial.checks and undecided <= {"judge", "budget"} and trial.verdict != "error", trial.checks
