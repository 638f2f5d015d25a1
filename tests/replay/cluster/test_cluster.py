"""However the work is spread, the report is the same."""

import json
import os
import shutil

import psutil
import pytest

import cdprecorder
from replay.cluster.packed_suite import PackedSuite
from tests.support.cassettes import CassetteBuilder
from tests.support.clients import run_cli
from tests.support.cluster import dask_cluster
from tests.support.model_server import ModelServer
from tests.support.ports import DEAD_ADDRESS

CHECKS = """
import os, time
from pathlib import Path
from limits import MOST

def small(trial):
    Path(os.environ["PIDS"], str(os.getpid())).touch()
    time.sleep(0.01)  # worth another process, however fast the machine
    n = trial.calls[0].input["n"]
    if n == 41 and os.environ.get("KILL_ONCE"):
        try:
            os.unlink(os.environ["KILL_ONCE"])
            os.kill(os.getpid(), 9)
        except FileNotFoundError:
            pass
    return n < MOST
"""


@pytest.fixture
def job(tmp_path):
    """Grades 80 cassettes and an unreadable one. Gives the report, and how many processes took part."""
    (tmp_path / "suite.yaml").write_text(
        "cases: [{id: a, checks: [{called: x}, {python: 'checks.py:small'}]}]"
    )
    (tmp_path / "checks.py").write_text(CHECKS)
    (tmp_path / "limits.py").write_text("MOST = 70")
    for n in range(80):
        CassetteBuilder(tmp_path / f"runs/{n:02}.cassette").call("x", {"n": n}).end()
    (tmp_path / "runs/broken.cassette").write_text("not one")

    def grade(*arguments, **variables):
        shutil.rmtree(pids := tmp_path / "pids", ignore_errors=True)
        pids.mkdir()
        environment = {**os.environ, "PIDS": str(pids), **variables}
        run = run_cli(
            "grade", "suite.yaml", "runs", "-o", "report.json", *arguments, cwd=tmp_path, env=environment
        )
        assert run.returncode == 1, run.stderr
        return json.loads((tmp_path / "report.json").read_text()), len(list(pids.iterdir()))

    return grade


def test_cores_give_the_same_report_even_if_a_process_is_killed(job, tmp_path):
    alone, processes = job("--jobs", "1")
    assert (alone["summary"], processes) == ({"pass": 70, "fail": 10, "unknown": 0, "error": 1}, 1)
    spread, processes = job("--jobs", "2")
    assert spread == alone
    assert processes in (2, 3)  # a worker that starts late may find nothing left
    (once := tmp_path / "once").touch()
    assert (job("--jobs", "2", KILL_ONCE=str(once))[0], once.exists()) == (alone, False)


def test_a_cluster_gives_the_same_report_even_if_a_worker_is_killed(job, tmp_path):
    alone, _ = job("--jobs", "1")
    once = tmp_path / "once"
    with ModelServer(default='{"reasoning": "r", "evidence": ["call:1"], "verdict": "fail"}') as judge:
        own = {
            "PIDS": str(tmp_path / "pids"),
            "KILL_ONCE": str(once),
            "OPENAI_API_KEY": "the-workers-own",
            **judge.environment,
        }
        with dask_cluster(tmp_path / "elsewhere", **own) as (address, workers):
            assert job("--cluster", address) == (alone, 2)
            lone = run_cli("grade", "suite.yaml", "runs/broken.cassette", "--cluster", address, cwd=tmp_path)
            assert (lone.returncode, lone.stderr.count("\n")) == (2, 1), lone.stderr
            once.touch()
            assert job("--cluster", address)[0] == alone
            assert sorted(worker.poll() or 0 for worker in workers) == [-9, 0]

            (tmp_path / "suite.yaml").write_text("cases: [{id: a, checks: [{judge: It is good.}]}]")
            judged, _ = job("--cluster", address, "--judge-model", "openai:scripted")
    assert {hit.headers["Authorization"] for hit in judge.hits} == {"Bearer the-workers-own"}
    assert (len(judge.hits), job()[0]) == (80, judged)


def test_a_scheduler_that_dies_midway_gets_one_line(job, tmp_path):
    with dask_cluster(tmp_path / "elsewhere") as (address, _):
        [scheduler] = [
            child.pid
            for child in psutil.Process().children()
            if child.status() != psutil.STATUS_ZOMBIE and "scheduler" in child.cmdline()
        ]
        (tmp_path / "checks.py").write_text(f"import os\ndef small(trial): os.kill({scheduler}, 9)")
        run = run_cli("grade", "suite.yaml", "runs/00.cassette", "--cluster", address, cwd=tmp_path)
    assert (run.returncode, run.stderr.count("\n"), "went away" in run.stderr) == (3, 1, True), run.stderr


def test_a_suite_travels_with_its_python_to_a_worker_that_lacks_the_files(job, tmp_path):
    packed = PackedSuite.of(cdprecorder.load_suite(tmp_path / "suite.yaml"))
    assert [name for name, _ in packed.files] == ["suite.yaml", "checks.py", "limits.py"]
    (tmp_path / "checks.py").unlink()
    suite = packed.open()
    assert (suite.source.file.parent != tmp_path, suite.cases[0].checks[1].function.__name__) == (
        True,
        "small",
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["nosuch://bucket"], "cannot use nosuch://"), (["memory://empty"], "no such file or folder"),
     (["zip://runs::suite.yaml"], "cannot use zip://"), (["runs", "-o", "memory://a/r.json"], "a local path"),
     (["runs", "--cluster", f"tls://{DEAD_ADDRESS}"], "needs certificates"),
     (["runs", "--cluster", "not an address"], "no Dask scheduler answers")],
)  # fmt: skip
def test_a_place_that_cannot_be_used_gets_one_line(job, tmp_path, arguments, cause):
    run = run_cli("grade", "suite.yaml", *arguments, cwd=tmp_path)
    assert (run.returncode, run.stderr.count("\n"), cause in run.stderr) == (2, 1, True), run.stderr
