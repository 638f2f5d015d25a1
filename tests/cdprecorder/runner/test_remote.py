from concurrent.futures import ThreadPoolExecutor

from tests.support.clients import run_cli, until
from tests.support.cluster import dask_cluster
from tests.support.model_server import Say
from tests.support.site import never, tool

CASES = [{"id": "one", "user": "Go", "checks": [{"calls": [{"name": "a"}]}]}]


async def call_then_answer(request):
    return "Done" if (await request.json())["messages"][-1]["role"] == "tool" else Say(calls=[("a", {})])


def test_trials_run_on_workers_with_their_own_keys_even_if_one_is_killed(run, model, site):
    model.default = call_then_answer
    model.will(never)
    hooks = run.write("hooks.py", "import os\ndef establish_session(context): return os.getpid()")
    suite = run.write("suite.json", {"url": site.page(tool("a", "")), "hooks": hooks, "cases": CASES})
    arguments = ["run", suite, "--model", "openai:scripted", "--trials", "4", "--cassettes", "runs"]
    own = {"OPENAI_API_KEY": "the-workers-own", **model.environment}
    with (
        dask_cluster(run.folder / "elsewhere", **own) as (
            address,
            workers,
        ),
        ThreadPoolExecutor() as background,
    ):
        running = background.submit(run_cli, *arguments, "--cluster", address, cwd=run.folder)
        until(
            lambda: (
                len(list(run.folder.glob("runs/*.cassette"))) == 3
                and all(trial.ended for trial in run.trials)
            )
        )
        [free] = {trial.state["establish_session"] for trial in run.trials}
        next(worker for worker in workers if worker.pid != free).kill()
        done = running.result()
    assert (done.returncode, len(run.trials)) == (0, 4), done.stdout + done.stderr
    assert {hit.headers["Authorization"] for hit in model.hits} == {"Bearer the-workers-own"}


def test_cassettes_can_be_recorded_to_a_url(run, model):
    model.default = call_then_answer
    suite = run.write("suite.json", {"tools": {"definitions": [{"name": "a"}]}, "cases": CASES})
    arguments = ["run", suite, "--model", "openai:scripted", "--cassettes", (run.folder / "runs").as_uri()]
    for more in ([], ["--resume"]):
        done = run_cli(*arguments, *more, cwd=run.folder, env=run.env)
        assert (done.returncode, len(run.trials), len(model.hits)) == (0, 1, 2), done.stderr
