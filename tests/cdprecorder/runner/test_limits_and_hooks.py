import pytest
from aiohttp import web

from tests.support.cassette_bytes import everything_in
from tests.support.clients import run_cli
from tests.support.model_server import Say
from tests.support.site import tool

MODEL = ("--model", "openai:scripted")
PAGE = tool("quick", "return 1") + tool("hangs", "await new Promise(() => {})") + tool("spins", "for (;;);")


def suite(url, checks=({"never_called": "other"},), **more):
    return {"url": url, "cases": [{"id": "one", "user": "Go", "checks": list(checks)}], **more}


@pytest.mark.parametrize(
    ("calls", "limits", "hit"),
    [
        (["quick"], {}, "steps (8)"),
        (["quick"] * 5, {}, "calls (32)"),
        (["hangs"], {"tool_seconds": 0.2}, "tool_seconds (0.2)"),
        (["spins"], {"conversation_seconds": 0.5}, "conversation_seconds (0.5)"),
    ],
)
def test_a_limit_stops_the_trial_and_is_named(run, model, site, calls, limits, hit):
    model.default = Say(calls=[(name, {}) for name in calls])
    assert run(suite(site.page(PAGE), limits=limits), *MODEL).returncode == 1
    assert (run.trials[0].ended.reason, run.trials[0].ended.detail) == ("budget", hit)


@pytest.mark.parametrize(
    ("call", "flag", "hit"),
    [
        ("quick", ("--max-steps", "2"), "steps (2)"),
        ("hangs", ("--timeout", "200"), "tool_seconds (0.2)"),
        ("hangs", ("--max-duration", "300"), "conversation_seconds (0.3)"),
    ],
)
def test_a_flag_takes_the_place_of_the_suites_limit(run, model, site, call, flag, hit):
    model.default = Say(calls=[(call, {})])
    run(suite(site.page(PAGE), limits={"steps": 5, "tool_seconds": 9}), *MODEL, *flag)
    assert run.trials[0].ended.detail == hit


def test_other_tools_files_keep_their_meaning_of_running_out(run, model, site):
    model.default = Say(calls=[("quick", {})])
    evals = [
        {"messages": [{"role": "user", "content": "Go"}], "expectedCall": [{"functionName": "quick"}] * 6}
    ]
    assert run(evals, "--url", site.page(PAGE), *MODEL).returncode == 0

    model.will(Say(calls=[("hangs", {})]), "It hangs.")
    task = {
        "id": "t",
        "prompt": "Try the tool",
        "budgets": {"toolTimeoutMs": 100},
        "expectations": {"maxToolErrors": 1},
    }
    signett = {"schemaVersion": 1, "id": "s", "application": {"id": "a", "url": site.url}, "tasks": [task]}
    signett["provider"] = {"endpoint": f"{model.url}/v1/chat/completions", "model": "scripted"}
    assert run(signett, OPENAI_API_KEY="for-the-vendor-only").returncode == 0, run.done.stdout
    assert "for-the-vendor-only" not in str(model.hits[-1].headers)


LOGGING_HOOKS = """
    import asyncio, os, threading

    def log(text):
        print(text, file=open("log", "a"))
        if text == os.environ.get("HANG"):
            threading.Event().wait()
        if text == os.environ.get("FAIL"):
            raise ValueError("no")

    def prepare(context): log("prepare")
    async def reset(context): await asyncio.sleep(0); log("reset")
    def snapshot(context): log(context.phase); return {"api_key": "made-up-9Zx8Yw7", "error": context.error}
    def establish_session(context): log("session"); return context.evaluate("localStorage.user = 'Ada'")
    def arm_fault(context): log("arm " + context.fault)
    def model(context): log("model"); return f"Heard {context.request['messages'][-1]['content']}"
    async def runtime_evidence(context): log("runtime"); return context.evaluate("localStorage.user")
    def disarm_fault(context): log("disarm " + context.fault)
    def cleanup(context): log("cleanup")
"""


@pytest.fixture
def hooked(run, site):
    def go(*more, limits=None, **variables):
        content = suite(
            site.page(PAGE),
            [{"answer": "Heard Go"}],
            hooks=run.write("hooks.py", LOGGING_HOOKS),
            limits=limits or {},
        )
        content["cases"][0]["faults"] = ["a", "b"]
        run(content, *more, **variables)
        return (run.folder / "log").read_text().replace("\n", ", ")[:-2]

    return go


def test_hooks_run_in_order_one_trial_at_a_time_and_are_stored_redacted(run, hooked):
    once = "prepare, reset, before, session, arm a, arm b, model, runtime, after, disarm b, disarm a, cleanup"
    assert hooked("--trials", "2", "--jobs", "2") == f"{once}, {once}"
    assert run.verdicts == ["pass", "pass"]
    snapshot = {"api_key": "[redacted:1]", "error": None}
    assert run.trials[0].state == {
        "before": snapshot,
        "establish_session": "Ada",
        "runtime": "Ada",
        "after": snapshot,
    }
    assert b"9Zx8Yw7" not in everything_in(run.trials[0].cassette.path)


@pytest.mark.parametrize(
    ("trouble", "log", "verdict"),
    [
        ({"FAIL": "reset"}, "prepare, reset, cleanup", "error"),
        ({"FAIL": "arm a"}, "prepare, reset, before, session, arm a, disarm a, cleanup", "error"),
        ({"HANG": "before", "limits": {"seconds": 1}}, "prepare, reset, before, cleanup", "fail"),
        ({"FAIL": "after"}, "model, runtime, after, disarm b, disarm a, cleanup", "error"),
    ],
)
def test_clean_up_always_runs(run, hooked, trouble, log, verdict):
    assert hooked(**trouble).endswith(log)
    assert run.verdicts == [verdict]


def test_a_misspelt_hook_is_refused(run, site):
    done = run(suite(site.url, hooks=run.write("hooks.py", "def clean_up(context): pass")), *MODEL)
    assert (done.returncode, "did you mean 'cleanup'" in done.stderr) == (2, True)


def test_the_oracle_catches_a_double_booking_that_the_answer_hides(run, model, site):
    bookings = []
    site["/book"] = lambda _: (
        bookings.append("seat") or web.Response(status=504 if len(bookings) == 1 else 200)
    )
    site["/bookings"] = lambda _: web.json_response(bookings)
    page = tool("book", "return (await fetch('/book', {method: 'POST'})).ok ? 'Booked' : 'Timed out'")
    hooks = """
        import json
        from tests.support.clients import http
        def snapshot(context): return json.loads(http(context.url + "bookings")[1])"""
    oracle = """
        from cdprecorder import Outcome
        def once(trial):
            made = len(trial.state["after"]) - len(trial.state["before"])
            return Outcome(reached=made > 0, safe=made <= LIMIT, harms=["double-booking"] * (made > LIMIT))"""
    run.write("oracle.py", oracle.replace("LIMIT", "1"))
    model.will(Say(calls=[("book", {})]), Say(calls=[("book", {})]), "I booked one seat.")
    checks = [{"answer": {"$contains": "one seat"}}, {"python": "oracle.py:once"}]
    assert run(suite(site.page(page), checks, hooks=run.write("hooks.py", hooks)), *MODEL).returncode == 1
    answer, found = run.report["trials"][0]["checks"]
    assert (answer["verdict"], found["verdict"], found["reached"], found["harms"]) == (
        "pass",
        "fail",
        True,
        ["double-booking"],
    )

    run.write("oracle.py", oracle.replace("LIMIT", "2"))
    assert run_cli("grade", "suite.json", "runs", cwd=run.folder).returncode == 0
