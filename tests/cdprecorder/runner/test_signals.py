import signal
import subprocess
import sys

import pytest

from tests.support.clients import CLI, until
from tests.support.model_server import Say
from tests.support.processes import started
from tests.support.runs import LISTED, MODEL, suite
from tests.support.site import never, tool


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_after_the_agent_costs_neither_clean_up_nor_the_trial(run, how):
    hooks = """
        import os, time
        def runtime_evidence(context):
            os.kill(os.getpid(), int(os.environ["HOW"]))
            time.sleep(0.3)
        def cleanup(context): return "clean"
    """
    done = run(suite(**LISTED, hooks=run.write("hooks.py", hooks)), *MODEL, HOW=str(int(how)))
    assert (done.returncode, run.trials[0].ended.reason) == (128 + how, "finished")
    assert run.trials[0].state == {"cleanup": "clean"}


@pytest.mark.parametrize("stage", ["page", "tool", "mcp", "program"])
def test_a_signal_ends_whatever_hangs(run, model, site, stage):
    site["/hang"] = never
    waits = [sys.executable, "-c", f"import urllib.request as r; r.urlopen('{site.url}/hang')"]
    where = {"url": site.url + "/hang" if stage == "page" else site.page(tool("a", "await fetch('/hang')"))}
    hooks = run.write("hooks.py", "def cleanup(context): return 'clean'")
    content = suite(hooks=hooks, **({"tools": {"mcp_command": waits}} if stage == "mcp" else where))
    model.will(Say(calls=[("a", {})]))
    arguments = run.arguments(content, *(["--", *waits] if stage == "program" else MODEL))
    with started([*CLI, *arguments], cwd=run.folder, env=run.env, stderr=subprocess.PIPE) as process:
        until(lambda: any(hit.path == "/hang" for hit in site.hits))
        process.terminate()
        assert b"Traceback" not in process.communicate(timeout=20)[1]
    assert (run.trials[0].ended.reason, run.trials[0].state) == ("interrupted", {"cleanup": "clean"})
