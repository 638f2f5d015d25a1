"""`record` as a program: exit codes, end reasons, and what is left behind."""

import json
import os
import resource
import signal
import subprocess
import sys
import textwrap
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from cdprecorder import Trial
from replay.trial.trial import NO_CLIENT
from tests.support.clients import CLI, run_cli, until
from tests.support.paths import ROOT
from tests.support.ports import DEAD_ADDRESS, DEAD_URL
from tests.support.processes import keeper_of, started
from tests.support.site import tool


def agent(code):
    """The command of a scripted agent, in which `client` is connected and has a tab open."""
    setup = "import os, sys\nfrom tests.support.clients import raw_client\n"
    body = textwrap.indent(textwrap.dedent(code), "    ")
    return [sys.executable, "-c", f"{setup}with raw_client(os.environ['CDP_WS_URL']) as client:\n{body}"]


@contextmanager
def waiting_after_three_calls(site, cassette, then="sys.stdin.read()"):
    """Yields the recorder's process, the browser's processes and the browser's folder."""
    url = site.page(tool("echo", "document.title = input.n; return input"))
    code = f"client.open({url!r})\nfor n in range(3): client.call('echo', n=n)\nprint(flush=True)\n{then}"
    command = [*CLI, "record", "-o", cassette, "--", *agent(code)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with started(command, cwd=ROOT, text=True, **pipes) as process:
        process.stdout.readline()
        keeper = keeper_of(process)
        browser, folder = keeper.children(recursive=True), Path(keeper.cmdline()[5])
        assert browser and folder.is_dir()
        yield process, browser
        process.stdin.close()
        process.wait(60)
    until(lambda: not any(map(is_alive, [keeper, *browser])) and not folder.exists())


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_good_run_leaves_only_its_cassette(site, cassette):
    with waiting_after_three_calls(site, cassette) as (process, _):
        pass
    trial = Trial.open(cassette)
    assert (process.returncode, trial.ended.reason, len(trial.calls)) == (0, "finished", 3)
    assert list(cassette.parent.iterdir()) == [cassette]


def test_kill_9_leaves_what_was_written_and_no_browser(site, cassette):
    with waiting_after_three_calls(site, cassette) as (process, _):
        until(lambda: [call.status for call in Trial.open(cassette).calls] == ["completed"] * 3)
        process.kill()
    shown = json.loads(run_cli("show", cassette, "--json").stdout)
    assert (shown["complete"], [gap["reason"] for gap in shown["gaps"]]) == (
        False,
        ["the recording was cut off"],
    )
    assert [call["output"] for call in shown["calls"]] == [{"n": 0}, {"n": 1}, {"n": 2}]
    assert Trial.open(cassette).page().select("title")[0].text == "2"


@pytest.mark.parametrize(
    ("number", "reason"), [(signal.SIGINT, "interrupted"), (signal.SIGTERM, "terminated")]
)
def test_a_signal_finishes_the_file(site, cassette, number, reason):
    with waiting_after_three_calls(site, cassette) as (process, _):
        process.send_signal(number)
        assert process.wait(60) == 128 + number
    trial = Trial.open(cassette)
    assert (trial.ended.reason, len(trial.calls)) == (reason, 3)


def test_a_dead_agent_finishes_the_file(site, cassette):
    with waiting_after_three_calls(site, cassette, "sys.stdin.read(); os.kill(os.getpid(), 9)") as (
        process,
        _,
    ):
        pass
    ended = Trial.open(cassette).ended
    assert (process.returncode, ended.reason, ended.exit_code) == (137, "agent_failed", 137)


def test_a_dead_browser_closes_the_socket_and_finishes_the_file(site, cassette):
    then = "try: client.event('Never')\nexcept Exception as closed: print(closed.rcvd.code, flush=True)"
    with waiting_after_three_calls(site, cassette, then) as (process, browser):
        browser[0].kill()
        assert process.stdout.readline() == "1001\n"
        assert "the browser died" in process.stderr.read()
    trial = Trial.open(cassette)
    assert (process.returncode, trial.ended.reason, len(trial.calls)) == (3, "browser_died", 3)


def test_a_dead_tab_finishes_the_file(site, cassette):
    then = "sys.stdin.read(); client.post('Page.crash'); client.event('Inspector.targetCrashed')"
    with waiting_after_three_calls(site, cassette, then) as (process, _):
        pass
    assert (process.returncode, Trial.open(cassette).ended.reason) == (3, "tab_crashed")


def test_a_full_disk_stops_the_run(site, cassette, shared_browser):
    site["/noise.bin"] = os.urandom(200_000)
    url = site.page("<script>fetch('/noise.bin').then((response) => response.blob())</script>")
    run = run_cli(
        *("record", "-o", cassette, "--attach", shared_browser.url, "--"),
        *agent(f"client.open({url!r}); client.event('Never')"),
        cwd=ROOT,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert run.returncode == 3
    assert run.stderr.endswith(f"error: cannot write {cassette}: File too large\n")
    assert not Trial.open(cassette).cassette.complete


def test_placeholders_labels_and_the_agents_own_streams(cassette):
    code = "import os, sys; print(sys.argv[1:] == [os.environ['CDP_URL'], '-x=' + os.environ['CDP_WS_URL']]); exit(7)"
    labels = ["--case", "one", "--tag", "model=a=b", "--user-message", "Hello"]
    run = run_cli(
        "record", "-o", cassette, *labels, "--", sys.executable, "-c", code, "{cdp_url}", "-x={cdp_ws_url}"
    )
    assert (run.returncode, run.stdout) == (7, "True\n")
    trial = Trial.open(cassette)
    assert (trial.case, trial.tags, trial.conversation[0].text) == ("one", {"model": "a=b"}, "Hello")


def test_an_agent_that_never_connects_is_exit_3(cassette):
    run = run_cli("record", "-o", cassette, "--", sys.executable, "-c", "")
    assert run.returncode == 3
    assert "CDP_URL" in run.stderr


def test_an_existing_cassette_is_kept_until_force_and_a_real_run_replace_it(cassette):
    cassette.write_bytes(b"precious")
    run = run_cli("record", "-o", cassette, "--", sys.executable, "-c", "")
    assert (run.returncode, cassette.read_bytes()) == (2, b"precious")
    assert "--force" in run.stderr
    run_cli("record", "-o", cassette, "--force", "--url", DEAD_URL, "--", sys.executable)
    assert (cassette.read_bytes(), list(cassette.parent.iterdir())) == (b"precious", [cassette])
    for code, expected in ("", 3), ("exit(7)", 7):
        run = run_cli("record", "-o", cassette, "--force", "--", sys.executable, "-c", code)
        assert (run.returncode, run.stderr) == (expected, f"error: {NO_CLIENT}; kept the old {cassette}\n")
        assert (cassette.read_bytes(), list(cassette.parent.iterdir())) == (b"precious", [cassette])
    run_cli("record", "-o", cassette, "--force", "--", *agent("pass"), cwd=ROOT)
    assert Trial.open(cassette).cassette.complete


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "name the agent's command"),
        (["--", "no-such-program"], "no-such-program does not exist"),
        (["--tag", "oops", "--", sys.executable], "'oops' is not KEY=VALUE"),
        (["--attach", DEAD_URL, "--", sys.executable], "no DevTools endpoint answers at"),
        (["--attach", DEAD_ADDRESS, "--headed", "--", sys.executable], "takes no launch options"),
        (["--url", DEAD_URL, "--", sys.executable], "cannot open http://127.0.0.1:"),
        (["--url", "localhost:3000", "--", sys.executable], "start it with http://"),
        (["--storage-state", __file__, "--", sys.executable], "is not a Playwright storage state file"),
    ],
)
def test_bad_usage_names_its_cause_and_writes_nothing(cassette, arguments, cause):
    run = run_cli("record", "-o", cassette, *arguments)
    assert run.returncode == 2
    assert cause in run.stderr
    assert not cassette.exists()
