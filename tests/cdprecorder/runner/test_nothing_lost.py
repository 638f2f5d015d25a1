"""A run that breaks off costs no good cassette, leaves no process, and blames no agent."""

import signal
import subprocess
import sys

import psutil
import pytest
from aiohttp import web

from cdprecorder import Trial
from cdprecorder.sessions.session import OldCassetteKept
from replay.errors import InputError
from tests.support.clients import CLI, run_cli, until
from tests.support.processes import started
from tests.support.runs import MODEL, suite
from tests.support.site import never, tool

CALLS_A = {"calls": [{"name": "a"}]}
FETCHES = tool("a", "const reply = await fetch('/work'); if (!reply.ok) throw Error('no')")


def hang_up(request):
    request.transport.abort()
    return web.Response()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.cassette")}


def test_force_with_the_site_down_keeps_the_old_but_grades_and_resumes_the_new(run, site):
    content = suite(CALLS_A, url=site.page(FETCHES))
    run(content, "--smoke")
    good = contents(run.folder / "runs")
    site["/"] = hang_up
    run(content, "--smoke", "--force")
    assert (run.verdicts, contents(run.folder / "runs")) == (["error"], good)
    site.page(FETCHES)
    run(content, "--smoke", "--resume")
    assert (run.verdicts, [path.name for path in (run.folder / "runs").iterdir()]) == (["pass"], [*good])
    assert contents(run.folder / "runs") != good


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_forced_run_that_is_stopped_keeps_the_old(run, site, how):
    content = suite(CALLS_A, url=site.page(FETCHES))
    run(content, "--smoke")
    good = contents(run.folder / "runs")
    site["/work"] = never
    site.hits.clear()
    with started([*CLI, *run.arguments(content, "--smoke", "--force")], cwd=run.folder, env=run.env) as again:
        until(lambda: any(hit.path == "/work" for hit in site.hits))
        again.send_signal(how)
    assert contents(run.folder / "runs") == good


def test_a_forced_audit_with_the_site_down_keeps_the_old(site, tmp_path):
    arguments = ["audit", site.page(tool("a", "")), "--cassettes", tmp_path, "--force"]
    run_cli(*arguments)
    first = contents(tmp_path)
    run_cli(*arguments)
    good = contents(tmp_path)
    assert (good.keys() == first.keys(), good == first) == (True, False)
    site["/"] = hang_up
    assert (run_cli(*arguments).returncode > 1, contents(tmp_path)) == (True, good)


def test_a_second_recorder_is_refused_and_an_interrupted_one_goes_beside(recorded_client, site, cassette):
    with recorded_client(site.page("")), pytest.raises(InputError, match="another recorder"):  # noqa: SIM117
        with recorded_client(force=True):
            pass
    good = cassette.read_bytes()
    with pytest.raises(KeyboardInterrupt), recorded_client(site.url, force=True):
        raise KeyboardInterrupt
    assert Trial.open(f"{cassette}.attempt").ended.reason == "interrupted"
    site["/"] = lambda _: web.Response(status=502, text="Bad gateway")
    with pytest.raises(OldCassetteKept), recorded_client(site.url, force=True):
        pass
    assert (cassette.read_bytes(), Trial.open(cassette).ended.reason) == (good, "finished")


@pytest.mark.parametrize(
    ("failure", "front_page_too", "verdict"),
    [
        (hang_up, True, "error"),
        (lambda _: web.Response(status=502), True, "error"),
        (never, True, "error"),
        (hang_up, False, "fail"),
        (lambda _: web.Response(status=503), False, "fail"),
    ],
)
def test_a_site_that_dies_is_not_a_request_that_fails(run, site, failure, front_page_too, verdict):
    def fail(request):
        if front_page_too:
            site["/"] = failure
        return failure(request)

    site["/work"] = fail
    run(suite(CALLS_A, url=site.page(FETCHES), limits={"tool_seconds": 2}), "--smoke")
    ended = run.trials[0].ended
    assert (run.verdicts, "stopped answering" in ended.detail) == ([verdict], front_page_too), ended


FAMILY = """
    import os, subprocess, sys, time
    nap = [sys.executable, "-c", "import time; time.sleep(60)"]
    children = [subprocess.Popen(nap, start_new_session=apart) for apart in (False, sys.platform == "linux")]
    with open("pids.new", "w") as file:
        print(os.getpid(), *(child.pid for child in children), file=file)
    os.rename("pids.new", "pids")
    time.sleep(60)
"""


@pytest.mark.parametrize("role", ["agent", "mcp"])
def test_a_killed_run_takes_its_programs_with_it(run, site, role):
    program = [sys.executable, run.write("family.py", FAMILY)]
    if role == "agent":
        arguments = run.arguments(suite(url=site.page("")), "--", *program)
    else:
        arguments = run.arguments(suite(tools={"mcp_command": program}), *MODEL)
    with started([*CLI, *arguments], cwd=run.folder, env=run.env, stderr=subprocess.DEVNULL) as process:
        until((run.folder / "pids").exists)
        family = [psutil.Process(int(each)) for each in (run.folder / "pids").read_text().split()]
        process.kill()
        until(lambda: not any(each.is_running() for each in family))


def test_a_program_that_cannot_be_run_is_not_the_agents_failure(run, site):
    (run.folder / run.write("agent", "no interpreter is named")).chmod(0o755)
    run(suite(url=site.page("")), "--", "./agent")
    assert (run.verdicts, "cannot run ./agent" in run.trials[0].ended.detail) == (["error"], True)
