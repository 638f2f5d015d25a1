import pytest

from replay.reports import json_report
from replay.reports.files import write_report
from replay.reports.model import Report
from replay.reports.sharing import SharedValues
from replay.reports.trial_report import TrialReport
from replay.verdicts import CheckResult


def a_trial(actual):
    result = CheckResult("pass", 'two lines\n  "trials": [', ["call:1"], actual=actual)
    return TrialReport("find", "a.cassette", "pass", [result])


@pytest.mark.parametrize("count", [0, 1, 3])
def test_json_written_in_pieces_is_the_whole_report(tmp_path, count):
    report = Report.of([a_trial({"trials": [number]}) for number in range(count)])
    write_report(report, path := tmp_path / "report.json")
    assert path.read_bytes() == json_report.render(report)


def test_trials_share_the_values_that_are_the_same_and_no_others():
    shared = SharedValues()
    given = [[{"id": 1}, 1], [{"id": 1}, 1], [{"id": 1}, True], [{"id": 1.0}, "1"]]
    kept = [shared.compacted(a_trial(actual)).checks[0].actual for actual in given]
    assert repr(kept) == repr(given)
    assert kept[0] is kept[1]
    assert kept[0][0] is kept[2][0]
