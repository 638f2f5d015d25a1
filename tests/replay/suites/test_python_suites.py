import pytest

from cdprecorder import InputError, load_suite

TWO_SUITES = """
from cdprecorder import Suite, eval_suite

@eval_suite
def smoke():
    return Suite(cases=[{"id": "quick", "checks": [{"called": "t"}]}])

@eval_suite()
async def nightly():
    return Suite(cases=[{"id": "slow", "checks": [{"called": "t"}]}])
"""


def test_one_of_several_suites_is_chosen_by_name(tmp_path):
    (file := tmp_path / "suite.py").write_text(TWO_SUITES)
    assert [load_suite(f"{file}:{name}").cases[0].id for name in ("smoke", "nightly")] == ["quick", "slow"]
    with pytest.raises(InputError, match=r"choose suite\.py:smoke or suite\.py:nightly"):
        load_suite(file)
    with pytest.raises(InputError, match="did you mean 'smoke'"):
        load_suite(f"{file}:smok")
