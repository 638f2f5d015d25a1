"""Grading a folder of cassettes under pytest, as one test for each case."""

from collections.abc import Callable
from functools import cache
from typing import Any

from replay.files.locations import PathName
from replay.grading.cassettes import grade
from replay.reports.model import Report
from replay.suites.loading import load_suite
from replay.suites.model import Suite
from replay.text.terminal import one_line


def case_tests(suite: Suite | PathName, cassettes: PathName, **options: Any) -> Callable[[str], None]:
    """Assign the result to a name that starts with `test_`. `options` are those of `grade`.

    A case's test passes only if all its trials do: `unknown` and `error` fail it.
    """
    import pytest  # `from cdprecorder import *` must work without it

    loaded = suite if isinstance(suite, Suite) else load_suite(suite)

    @cache
    def report() -> Report:
        return grade(loaded, cassettes, **options)

    @pytest.mark.parametrize("case", [case.id for case in loaded.cases])
    def test(case: str) -> None:
        # A cassette that cannot be read could be any case's.
        trials = [trial for trial in report().trials if trial.case in (case, None)]
        problems = [
            one_line(f"{check.verdict}: {check.message} ({trial.cassette})")
            for trial in trials
            for check in trial.checks
            if check.verdict != "pass"
        ]
        if problems or not trials:
            pytest.fail("\n".join(problems) or "there is no cassette for this case", pytrace=False)

    return test
