"""Grading a folder in groups."""

import pytest

from cdprecorder import Grouping, InputError, grade
from replay.suites.model import Suite
from tests.support.cassettes import CassetteBuilder

SUITE = Suite.model_validate(
    {"cases": [{"id": name, "tags": {"area": name}, "checks": [{"called": "t"}]} for name in ("find", "buy")]}
)


@pytest.fixture
def runs(tmp_path):
    for case, model in (("find", "old"), ("buy", "old"), ("find", "new")):
        CassetteBuilder(tmp_path / f"{case}-{model}.cassette", case=case, tags={"model": model}).call(
            "t"
        ).end()
    return tmp_path


@pytest.mark.parametrize(
    ("by", "unknown"), [(["model"], ["new"]), (["area"], []), (["area", "model"], ["buy / new"])]
)
def test_a_case_that_one_group_never_ran_is_unknown(runs, by, unknown):
    report = grade(SUITE, runs, grouping=Grouping(by))
    assert [cell.group for cell in report.cases if cell.verdict == "unknown"] == unknown
    assert report.exit_code == (3 if unknown else 0)


@pytest.mark.parametrize("grouping", [Grouping(["modle"]), Grouping(["model"], "olde")])
def test_a_misspelt_tag_or_group_is_refused_before_grading(runs, grouping):
    with pytest.raises(InputError, match="did you mean"):
        grade(SUITE, runs, grouping=grouping, progress=lambda paths: pytest.fail("grading began"))
