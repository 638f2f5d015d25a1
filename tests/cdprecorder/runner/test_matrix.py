import signal
import subprocess

import pytest

from tests.support.clients import CLI, until
from tests.support.processes import started
from tests.support.runs import MODEL
from tests.support.site import never, tool

CASES = [{"id": name, "user": name, "checks": [{"calls": []}]} for name in "AB"]
LISTED = {"tools": {"definitions": [{"name": "a"}]}, "cases": CASES}


def test_conditions_take_turns_to_go_first(run):
    done = run({**LISTED, "conditions": [{"id": "x"}, {"id": "y"}]}, "--trials", "2", "--dry-run")
    assert done.stdout.replace(" / ", "").split() == ["Ax1", "Ay1", "Ay2", "Ax2", "By1", "Bx1", "Bx2", "By2"]
    assert not (run.folder / "runs").exists()


def test_cases_by_models_by_tracks(run, model, site):
    conditions = [{"id": "page", "url": site.page(tool("on_page", ""))}, {"id": "list", "system": "Terse."}]
    cases = [CASES[0], {**CASES[1], "conditions": ["list"]}]
    done = run(
        {**LISTED, "cases": cases, "conditions": conditions},
        *MODEL,
        "--model",
        "ollama:b",
        "--base-url",
        model.url,
        "--seed",
        "random",
    )
    assert done.returncode == 0, done.stderr
    seen = [(trial.case, trial.tags["condition"], trial.tools[0].name) for trial in run.trials]
    assert sorted(seen) == sorted([("A", "page", "on_page"), ("A", "list", "a"), ("B", "list", "a")] * 2)
    assert {request["seed"] for request in model.requests} == {
        trial.cassette.started.provenance["seed"] for trial in run.trials
    }
    assert sum(request["messages"][0]["content"] == "Terse." for request in model.requests) == 4


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_resume_pays_for_no_finished_trial_again(run, model, how):
    model.will("first", never)
    with started(
        [*CLI, *run.arguments(LISTED, *MODEL)], cwd=run.folder, env=run.env, stderr=subprocess.PIPE
    ) as process:
        until(lambda: len(model.requests) == 2 and run.trials[0].ended)
        process.send_signal(how)
        process.communicate(timeout=30)
    assert (run(LISTED, *MODEL).returncode, "--resume" in run.done.stderr) == (2, True)
    assert run(LISTED, *MODEL, "--resume").returncode == 0
    assert [request["messages"][-1]["content"] for request in model.requests] == ["A", "B", "B"]
    assert [trial.answer for trial in run.trials] == ["first", "OK"]


def test_capture_grades_nothing_and_against_gates(run, model):
    done = run(LISTED, *MODEL, "--capture", "--case", "B")
    assert (done.returncode, len(done.stdout.split()), [trial.case for trial in run.trials]) == (0, 1, ["B"])
    run(LISTED, *MODEL, "--force")
    (run.folder / "report.json").rename(run.folder / "baseline.json")
    assert run(LISTED, *MODEL, "--force", "--against", "baseline.json").returncode == 0
    assert run(LISTED, *MODEL, "--force", "--case", "A", "--against", "baseline.json").returncode == 1


@pytest.mark.parametrize(
    ("suite", "arguments", "cause"),
    [
        (LISTED, [], "choose an agent"),
        (LISTED, ["--model", "gpt"], "is not PROVIDER:NAME"),
        (LISTED, [*MODEL, "--case", "C"], "has no case 'C'"),
        (LISTED, [*MODEL, "--condition", "x"], "has no condition 'x'"),
        (LISTED, [*MODEL, "--group-by", "modle"], "modle"),
        (LISTED, ["--smoke"], "no case has any"),
        (LISTED, [*MODEL, "--tools", "suite.json"], 'should be {"tools"'),
        ({"cases": CASES}, MODEL, "there is no page and no tools"),
        ({"cases": CASES}, [*MODEL, "--url", "localhost:3000"], "is not a whole URL"),
        *(
            (
                {**LISTED, "cases": [*CASES, {"id": "z", name: value}]},
                MODEL,
                f"`{name}` of 'z' holds [redacted:3]",
            )
            for name, value in {
                "user": "Sign in with [redacted:3]",
                "scenario": "[redacted:3]",
                "system": "[redacted:3]",
                "messages": [{"role": "user", "text": "[redacted:3]"}],
                "setup": [{"name": "login", "input": {"as": ["[redacted:3]"]}}],
            }.items()
        ),
    ],
)
def test_mistakes_are_refused_before_any_model_is_asked(run, model, suite, arguments, cause):
    done = run(suite, *arguments)
    assert (done.returncode, model.hits) == (2, [])
    assert cause in done.stderr
