import pytest

from tests.support.model_server import Say
from tests.support.runs import MODEL, THREE_TOOLS, suite


@pytest.mark.parametrize(
    ("calls", "limits", "hit"),
    [
        (["quick"], {}, "steps (8)"),
        (["quick"] * 5, {}, "calls (32)"),
        (["hangs"], {"tool_seconds": 0.2}, "tool_seconds (0.2)"),
        (["spins"], {"conversation_seconds": 3}, "conversation_seconds (3)"),
    ],
)
def test_a_limit_stops_the_trial_and_is_named(run, model, site, calls, limits, hit):
    model.default = Say(calls=[(name, {}) for name in calls])
    assert (
        run(suite({"never_called": "other"}, url=site.page(THREE_TOOLS), limits=limits), *MODEL).returncode
        == 1
    )
    assert (run.trials[0].ended.reason, run.trials[0].ended.detail) == ("budget", hit)


@pytest.mark.parametrize(
    ("call", "flag", "hit"),
    [
        ("quick", ("--max-steps", "2"), "steps (2)"),
        ("hangs", ("--timeout", "200"), "tool_seconds (0.2)"),
        ("hangs", ("--max-duration", "2500"), "conversation_seconds (2.5)"),
    ],
)
def test_a_flag_takes_the_place_of_the_suites_limit(run, model, site, call, flag, hit):
    model.default = Say(calls=[(call, {})])
    run(
        suite({"never_called": "other"}, url=site.page(THREE_TOOLS), limits={"steps": 5, "tool_seconds": 9}),
        *MODEL,
        *flag,
    )
    assert run.trials[0].ended.detail == hit


def test_other_tools_files_keep_their_meaning_of_running_out(run, model, site):
    model.default = Say(calls=[("quick", {})])
    evals = [
        {"messages": [{"role": "user", "content": "Go"}], "expectedCall": [{"functionName": "quick"}] * 6}
    ]
    assert run(evals, "--url", site.page(THREE_TOOLS), *MODEL).returncode == 0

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
