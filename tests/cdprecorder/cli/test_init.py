import pytest

from tests.support.cassettes import CassetteBuilder
from tests.support.clients import run_cli


@pytest.mark.parametrize("name", ["suite.yaml", "suite.json", "suite.py"])
def test_init_writes_a_suite_that_grades_and_never_overwrites(tmp_path, cassette, name):
    assert run_cli("init", tmp_path / name, "--schema").returncode == 0
    CassetteBuilder(cassette).page('<p id="price">€4</p>').call("search", {"query": "tea"}).end()
    assert run_cli("grade", tmp_path / name, cassette).returncode == 0
    assert "--force" in run_cli("init", tmp_path / name).stderr
