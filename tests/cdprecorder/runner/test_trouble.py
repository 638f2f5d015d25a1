"""What breaks around an agent is neither its failure nor a pass."""

import os
import signal
import sys

import pytest
from aiohttp import web

from cdprecorder.browser.finder import find_browser
from tests.support.clients import run_cli
from tests.support.model_server import Say
from tests.support.runs import HANGS, LISTED, MODEL, suite
from tests.support.site import never, tool


@pytest.mark.parametrize(("running_out", "verdict"), [("grade", "error"), ("fail", "fail")])
def test_time_that_runs_out_before_the_agent_passes_nothing_and_is_redone(run, running_out, verdict):
    hooks = "import os, time\ndef reset(context): time.sleep(int(os.environ['NAP']))"
    limits = {"seconds": 3, "running_out": running_out}
    content = suite(**LISTED, hooks=run.write("hooks.py", hooks), limits=limits)
    run(content, *MODEL, NAP="99")
    assert run.verdicts == [verdict]
    assert run(content, *MODEL, "--resume", NAP="0").returncode == 0


def test_smoke_never_passes_a_call_that_hangs(run, site):
    limits = {"tool_seconds": 0.2, "running_out": "grade"}
    run(suite({"calls": [{"name": "a"}]}, url=site.page(tool("a", HANGS)), limits=limits), "--smoke")
    assert run.verdicts == ["fail"]


@pytest.mark.parametrize("reply", [never, lambda _: web.Response(status=429, headers={"Retry-After": "60"})])
def test_a_provider_that_uses_up_the_time_is_an_outage(run, model, reply):
    model.will(reply)
    run(suite(**LISTED, limits={"seconds": 3}), *MODEL)
    assert run.verdicts == ["error"]


ASKS = """
    import os, sys
    from tests.support.clients import raw_client
    from urllib.request import urlopen, Request
    with raw_client(os.environ["CDP_WS_URL"]):
        for _ in range(12):
            try:
                urlopen(Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", b'{"messages": []}'))
                sys.exit()
            except OSError:
                pass
    sys.exit(int(sys.argv[1]))
"""


@pytest.mark.parametrize("code", ["0", "1"])
def test_a_programs_own_outage_is_an_error_and_is_redone(run, model, site, code):
    model.default = lambda _: web.Response(status=503)
    content, program = suite(url=site.page("")), ["--", sys.executable, run.write("agent.py", ASKS), code]
    run(content, *program)
    assert (run.verdicts, run.trials[0].ended.detail) == (["error"], "the agent's model failed: HTTP 503")
    model.default = "OK"
    assert run(content, "--resume", *program).returncode == 0


def test_resume_redoes_an_edited_prompt_but_not_edited_checks(run, model):
    run(suite(**LISTED), *MODEL)
    run(suite({"answer": "OK"}, **LISTED), *MODEL, "--resume")
    run(suite(user="Stop", **LISTED), *MODEL, "--resume")
    assert [request["messages"][-1]["content"] for request in model.requests] == ["Go", "Stop"]
    assert "run again: one" in run.done.stderr


def test_resume_on_another_site_is_refused(run, model, site):
    content = suite(url=site.page(tool("a", "")))
    run(content, *MODEL)
    done = run(content, *MODEL, "--resume", "--url", site.other_site)
    assert (done.returncode, "another site" in done.stderr, len(model.requests)) == (2, True, 1)
    assert run(content, *MODEL, "--resume", "--url", site.url).returncode == 0


def test_a_user_who_leaves_at_once_passes_nothing(run, model):
    model.will("Tea please [[END_CONVERSATION]]")
    run({"cases": [{"id": "one", "scenario": "Tea.", "checks": [{"never_called": "a"}]}], **LISTED}, *MODEL)
    assert (run.verdicts, "before the agent had a turn" in run.done.stdout) == (["error"], True)


def test_a_browser_that_dies_is_an_error_and_is_launched_again(run, model, site):
    def kill_the_browser(_):
        os.kill(int((run.folder / "pid").read_text()), signal.SIGKILL)
        return web.Response()

    wrapper = run.folder / run.write("chrome", f'#!/bin/sh\necho $$ > pid\nexec {find_browser(None)} "$@"')
    wrapper.chmod(0o755)
    site["/kill"] = kill_the_browser
    model.will(Say(calls=[("a", {})]))
    run.write(
        "suite.json", suite({"answer": "OK"}, url=site.page(tool("a", f"await fetch('/kill'); {HANGS}")))
    )
    options = ["--trials", "2", "--browser", str(wrapper), "-o", "report.json"]
    done = run_cli("run", "suite.json", *MODEL, *options, cwd=run.folder, env=run.env)
    assert (run.verdicts, "the browser died" in done.stdout) == (["error", "pass"], True), done.stdout


def test_startup_seconds_limits_the_page_load(run, site):
    site["/hang"] = never
    run(suite(url=site.url + "/hang", browser={"startup_seconds": 3}), *MODEL)
    assert (run.verdicts, run.trials[0].ended.detail) == (["error"], f"{site.url}/hang did not load in 3 s")


@pytest.mark.parametrize(
    "leave",
    ["location = '/next'", "location = `http://localhost:${location.port}/next`", "frameElement.remove()"],
)
def test_a_tool_that_leaves_its_document_is_not_slow(run, model, site, leave):
    site.page("", "/next")
    inner = site.page(tool("a", f"setTimeout(() => {leave}, 50); {HANGS}"), "/inner")
    url = site.page("<iframe src=/inner></iframe>") if "frame" in leave else inner
    model.will(Say(calls=[("a", {})]))
    run(suite({"answer": "OK"}, url=url, limits={"tool_seconds": 20}), *MODEL)
    assert run.verdicts == ["pass"], run.done.stdout


def test_a_programs_call_that_a_navigation_left_pending_is_not_slow(run, site):
    program = """
        import os, time
        from tests.support.clients import raw_client
        with raw_client(os.environ["CDP_WS_URL"]) as client:
            [tab] = [each for each in client.send("Target.getTargets")["targetInfos"] if each["type"] == "page"]
            client.attach(tab["targetId"])
            call = "document.modelContext.getTools().then(([a]) => document.modelContext.executeTool(a, {}))"
            client.send("Runtime.evaluate", expression=call)
            time.sleep(4)  # to outlast the limit
    """
    site.page("", "/next")
    content = suite(
        {"called": "a"}, url=site.page(tool("a", f"location = '/next'; {HANGS}")), limits={"tool_seconds": 3}
    )
    run(content, "--", sys.executable, run.write("agent.py", program))
    assert (run.trials[0].ended.reason, run.trials[0].calls[0].status) == ("finished", "pending")


def test_tools_in_frames_and_popups_stay_in_their_own_trials(run, site):
    site.page(tool("framed", "await fetch('/' + input.n); return input.n"), "/frame")
    site.page(tool("popped", "await fetch('/' + input.n); return input.n"), "/popup")
    frame = f"<iframe allow=tools src='{site.url.replace('127.0.0.1', 'localhost')}/frame'></iframe>"
    cases = [
        {
            "id": n,
            "checks": [
                {
                    "calls": [
                        {"name": name, "input": {"n": n}, "output": n}
                        for name in ("open", "framed", "popped")
                    ]
                }
            ],
        }
        for n in "wxyz"
    ]
    run(
        {"url": site.page(frame + tool("open", "open('/popup'); return input.n")), "cases": cases},
        "--smoke",
        "--jobs",
        "4",
    )
    assert run.verdicts == ["pass"] * 4, run.done.stdout
    for trial in run.trials:
        assert [each.url[-1] for each in trial.requests if each.url[-2] == "/"] == [trial.case] * 2


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (["--seed", "9" * 30], "a whole number below"),
        (["--url", "http://["], "cannot be resolved"),
        (["--cassettes", "suite.json"], "cannot write"),
    ],
)
def test_bad_options_are_refused(run, model, more, cause):
    content = suite(**LISTED)
    content["cases"][0]["url"] = "/page"
    assert (run(content, *MODEL, *more).returncode, model.hits) == (2, [])
    assert cause in run.done.stderr


def test_a_programs_provider_that_never_answers_is_an_outage(run, model, site):
    model.will(never)
    content = suite(url=site.page(""), limits={"conversation_seconds": 8})
    run(content, "--", sys.executable, run.write("agent.py", ASKS), "0")
    assert run.verdicts == ["error"]


def test_clean_up_runs_after_an_async_hook_that_blocks(run):
    hooks = """
        import time
        began = []
        async def reset(context): began.append("reset"); time.sleep(99)
        async def cleanup(context): return began
    """
    run(suite(**LISTED, hooks=run.write("hooks.py", hooks), limits={"seconds": 2}), *MODEL)
    assert run.trials[0].state == {"cleanup": ["reset"]}
