import os
import subprocess
import sys

import yaml

from tests.support.paths import ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


def run_action(folder, **inputs):
    """Its last step, with this environment in place of the one that it installs."""
    (folder / "cdprecorder").symlink_to(sys.prefix)
    step = ACTION["runs"]["steps"][-1]
    values = {name: inputs.get(name, spec.get("default", "")) for name, spec in ACTION["inputs"].items()}
    given = {
        name: str(values[source.strip("${} ").removeprefix("inputs.")])
        for name, source in step["env"].items()
    }
    runner = {"RUNNER_TEMP": str(folder), "GITHUB_STEP_SUMMARY": str(folder / "summary")}
    command = ["bash", "-eo", "pipefail", "-c", step["run"]]
    return subprocess.run(
        command, cwd=folder, env=os.environ | given | runner, capture_output=True, text=True
    )


def test_inputs_reach_the_shell_only_through_variables():
    assert [step["name"] for step in ACTION["runs"]["steps"] if "${{" in step.get("run", "")] == []


def test_it_grades_and_keeps_an_odd_name_as_text(tmp_path):
    sample = ROOT / "cassettes" / "audit"
    reports = "a b.sarif\n$(echo c).json\n"
    done = run_action(
        tmp_path, command="grade", suite=sample / "contract.json", cassettes=sample, reports=reports
    )
    assert done.returncode == 1, done.stderr
    assert "READ_ONLY_MUTATION" in (tmp_path / "a b.sarif").read_text()
    assert (tmp_path / "$(echo c).json").exists()
    assert "checkSeats" in (tmp_path / "summary").read_text()


def test_it_audits_no_remote_site_by_default(tmp_path):
    done = run_action(tmp_path, url="http://shop.invalid/?a=1&b=2")
    assert (done.returncode, "pass --allow-remote" in done.stderr) == (2, True)
