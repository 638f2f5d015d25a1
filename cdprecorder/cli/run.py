import sys
from collections.abc import Sequence
from contextlib import nullcontext, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import NoReturn, Unpack

import click

from cdprecorder.browser.options import BrowserOptions
from cdprecorder.cli.browser_options import browser_options
from cdprecorder.cli.judge_options import judge_options
from cdprecorder.cli.long_help import LongCommand
from cdprecorder.cli.messages import tell, warn
from cdprecorder.cli.options import cassette_options, force_option, safe_option
from cdprecorder.cli.pack import tell_of
from cdprecorder.cli.paths import PATH, RUNS, new_run_folder
from cdprecorder.cli.report_options import Reporting, report_options
from cdprecorder.cli.run_options import Given, run_options
from cdprecorder.plumbing import event_loop
from cdprecorder.recording.options import SAFE_CANNOT_ATTACH, RecordOptions
from cdprecorder.runner.into_pack import gather_up, is_pack_name, spread_out, working_folder
from cdprecorder.runner.preflight import check_trial
from cdprecorder.runner.progress import RunProgress
from cdprecorder.runner.run import allowed_jobs, run_trials, task_done_in
from cdprecorder.runner.schedule import Planned, choose_cases, choose_conditions, schedule
from cdprecorder.runner.scripted_calls import smoke_calls
from cdprecorder.runner.setup import ModelAccess, Setup
from cdprecorder.sessions.attempts import latest_at
from cdprecorder.sessions.later_secrets import remove_later_secrets
from replay.cassette.records import ModelReplied
from replay.cluster.connection import open_cluster
from replay.errors import InputError
from replay.files.locations import is_file, is_folder
from replay.grading.cassettes import grade
from replay.grading.trial import grade_trial
from replay.judge.settings import Judging
from replay.packing.packing import pack
from replay.suites.loading import load_suite
from replay.suites.model import Case, Suite
from replay.text.terminal import one_line
from replay.timeline import timeline_lines
from replay.trial.trial import Trial


class _Run(LongCommand):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """The suite is optional, so only `--` can tell it from the agent's command."""
        split = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:split])
        ctx.params["agent"] = args[split + 1 :]
        return rest

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- AGENT...]"]


@click.command("run", cls=_Run)
@click.argument("suite_file", metavar="[SUITE]", type=PATH, required=False)
@run_options
@cassette_options
@safe_option
@force_option
@browser_options
@report_options
@judge_options
def command(
    suite_file: Path | None,
    reporting: Reporting,
    judging: Judging,
    browser: BrowserOptions,
    **given: Unpack[Given],
) -> None:
    """Record a trial of each case in a suite, then grade them.

    The agent is a model that we drive, the expected calls themselves, or your own program.
    With --prompt and --url it needs no suite. It exits as `grade` does.

    \b
    Examples:
      cdprecorder run suite.yaml --model openai:gpt-6.1-sol --trials 5 -o report.html
      cdprecorder run evals.json --url http://localhost:3000 --smoke
      cdprecorder run suite.yaml -- python agent.py {prompt}
    """
    suite = _suite(suite_file, given["prompt"])
    if suite_file:
        reporting.protect(suite_file)
    capture = given["capture"] or not suite_file
    if capture and (reporting.outputs or reporting.gate):
        raise InputError("without a suite, or with --capture, nothing is graded, so there is no report")
    cases = choose_cases(suite, given["cases"])
    if given["list_cases"]:
        _print([f"case {case.id}" for case in cases] + [f"condition {each.id}" for each in suite.conditions])
    setup, models = _setup(suite, browser, given)
    cases = _with_calls_to_make(cases) if setup.smoke else cases
    trials = list(
        schedule(cases, models, choose_conditions(suite, given["conditions"]), given["trials"], given["seed"])
    )
    if not trials:
        raise InputError("no case runs under these conditions")
    if given["dry_run"]:
        _print(
            [
                f"{planned.label}{'' if planned.seed is None else f'  seed {planned.seed}'}"
                for planned in trials
            ]
        )
    for planned in trials:
        if planned.number == 1 and not given["cluster"]:  # a worker has its own keys, and checks for itself
            check_trial(setup, planned)
    grouping = reporting.grouping
    varied = [tag for tag in ("model", "condition") if len({planned.tags.get(tag) for planned in trials}) > 1]
    grouping = grouping if grouping.by else replace(grouping, by=varied)

    tags = [{**planned.case.tags, **setup.recording.tags, **planned.tags} for planned in trials]
    if unknown := next((tag for tag in grouping.by if not any(tag in each for each in tags)), None):
        raise InputError(f"no trial would have the tag {unknown!r} to group by")

    place = given["cassettes"] or _folder(given["resume"])
    folder = working_folder(place) if is_pack_name(place) else place
    _record(setup, trials, place, folder, given, capture=capture)
    # This run is what is graded, also where an earlier and better cassette was kept.
    paths = [latest_at(folder / planned.file_name) for planned in trials]
    if kept := sum(path.name != planned.file_name for path, planned in zip(paths, trials, strict=True)):
        warn(
            f"kept {kept} older cassettes, since their new trials broke off; those are in {folder}/*.attempt"
        )
    if folder != place:
        packed, paths = gather_up(place, paths)
        tell_of(packed, place)
    if setup.reuse:
        _tell_of_reuse(paths)
        judging = replace(judging, reuse=setup.reuse)
    if capture:
        _finish_capture(paths, show=not suite_file)
    exit_code = reporting.deliver(grade(suite, paths, grouping=grouping, judging=judging))
    if folder != place and judging.models:
        pack(place, place, force=True)  # now with the rulings
    sys.exit(exit_code)


def _print(lines: Sequence[str]) -> NoReturn:
    click.echo("\n".join(map(one_line, lines)))
    sys.exit(0)


def _suite(file: Path | None, prompt: str | None) -> Suite:
    if (file is None) == (prompt is None):
        raise InputError("give either a suite, or --prompt with --url")
    if prompt is not None and not prompt.strip():
        raise InputError("--prompt is empty")
    return load_suite(file) if file else Suite(cases=[Case(id="ad-hoc", user=prompt)])


def _setup(suite: Suite, browser: BrowserOptions, given: Given) -> tuple[Setup, list[str]]:
    models, agent = list(given["models"]), ModelAccess(given["base_url"], given["api_key_env"])
    if given["smoke"] and models:
        raise InputError("--smoke uses no model")
    if (provider := suite.provider) and not given["smoke"]:
        models = models or ([f"openai:{provider.model}"] if provider.model else [])
        if provider.endpoint and not agent.base_url:
            # A key is optional there, and must not be taken from a vendor's variable.
            agent = ModelAccess(
                provider.endpoint.removesuffix("/chat/completions"),
                agent.api_key_env,
                provider.api_key_env or "",
            )
    if given["safe"] and browser.attach:
        raise InputError(SAFE_CANNOT_ATTACH)
    sources = [suite.tools, *(condition.tools for condition in suite.conditions)]
    if given["safe"] and any(source and source.execute for source in sources):
        raise InputError("--safe guards a browser, and cannot stop the MCP tools that this suite executes")
    recording = RecordOptions(
        tags=given["tags"],
        secrets=given["secrets"],
        metadata_only=given["metadata_only"],
        model_tap=given["model_tap"],
        keep_screenshots=given["keep_screenshots"],
        safe=given["safe"],
        force=given["force"] or given["resume"],
    )
    setup = Setup(
        suite=suite,
        url=given["url"],
        tools=given["tools"],
        command=given["agent"],
        smoke=given["smoke"],
        agent=agent,
        user_model=given["user_model"],
        user=ModelAccess(given["user_base_url"], given["user_api_key_env"]),
        max_tokens=given["max_tokens"],
        reuse=_folder_to_reuse(given),
        limits=_limits(given),
        recording=recording,
        browser=browser,
    )
    return setup, models


def _folder_to_reuse(given: Given) -> Path | None:
    if not (folder := given["reuse"]):
        return None
    if given["smoke"]:
        raise InputError("--smoke uses no model, so it has no replies to reuse")
    if given["agent"] and not given["model_tap"]:
        raise InputError(
            "--reuse gives its replies through the model tap, so it cannot go with --no-model-tap"
        )
    if not (folder.exists() or is_folder(folder)):  # as before a CI job's first run
        warn(f"{folder} does not exist, so no reply is reused")
        return None
    return folder


def _tell_of_reuse(paths: Sequence[Path]) -> None:
    reused = [
        reply.reused_from is not None
        for path in paths
        for reply in Trial.open(path).records(ModelReplied)
        if reply.status == 200
    ]
    tell(f"Reused {sum(reused)} of {len(reused)} model replies")


def _limits(given: Given) -> dict[str, float]:
    milliseconds = {"conversation_seconds": given["max_duration"], "tool_seconds": given["timeout"]}
    limits = {name: value / 1000 for name, value in milliseconds.items() if value}
    return limits | ({"steps": given["max_steps"]} if given["max_steps"] else {})


def _with_calls_to_make(cases: list[Case]) -> list[Case]:
    """Making no call would pass a case that expects none, and prove nothing."""
    kept = [case for case in cases if smoke_calls(case)]
    if not kept:
        raise InputError("--smoke makes each case's required calls, and no case has any")
    if len(kept) < len(cases):
        warn(f"--smoke leaves out {len(cases) - len(kept)} cases that require no call")
    return kept


def _folder(resume: bool) -> Path:
    if not resume:
        return new_run_folder()
    if not (earlier := sorted(RUNS.glob("[0-9]*-*-*/"))):
        raise InputError(f"there is no run in {RUNS} to resume; name its folder with --cassettes")
    return earlier[-1]


def _still_to_run(setup: Setup, trials: list[Planned], folder: Path) -> list[Planned]:
    done = [(planned, task_done_in(folder / planned.file_name, setup.site_hash)) for planned in trials]
    missing = [(planned, task) for planned, task in done if task != setup.task_hash(planned)]
    if changed := dict.fromkeys(planned.case.id for planned, task in missing if task):
        tell(f"Changed since they were recorded, so run again: {', '.join(changed)}")
    return [planned for planned, _ in missing]


def _record(
    setup: Setup, trials: list[Planned], place: Path, folder: Path, given: Given, *, capture: bool
) -> None:
    """`place` is `folder`, or the pack that it will become."""
    for each in () if setup.recording.force else {place, folder}:
        if any(is_file(each / planned.file_name) for planned in trials):
            raise InputError(
                f"{each} already holds these trials; pass --resume to finish them, or --force to redo them"
            )
    if folder != place:
        spread_out(place)
    missing = _still_to_run(setup, trials, folder) if given["resume"] else trials
    if allowed_jobs(setup, wanted := given["jobs"] or 1) < wanted:
        warn("trials share state, so they run one at a time; the suite can say `parallel: true`")
    tell(f"Recording {len(missing)} of {len(trials)} trials into {place}")

    def outcome(planned: Planned, trial: Trial) -> str:
        if capture:
            return trial.ending
        return grade_trial(setup.suite, planned.case, trial).verdict

    with (
        open_cluster(given["cluster"]) if given["cluster"] else nullcontext((None, 1)) as (cluster, threads),
        redirect_stdout(sys.stderr),  # hooks may print
        RunProgress(len(missing), outcome) as progress,
    ):
        jobs = allowed_jobs(setup, given["jobs"] or threads)
        try:
            stopped_by = event_loop.run(run_trials(setup, missing, folder, jobs, progress.recorded, cluster))
        finally:
            paths = [latest_at(folder / planned.file_name) for planned in trials]
            remove_later_secrets(paths, setup.recording.learnt, tell, place if folder != place else None)
    if stopped_by:
        tell(f"Stopped. To go on, add: --resume --cassettes {place}")
        sys.exit(128 + stopped_by)


def _finish_capture(paths: list[Path], *, show: bool) -> NoReturn:
    whole = True
    for trial in map(Trial.open, paths):
        click.echo("\n".join(timeline_lines(trial)) if show else one_line(str(trial.cassette.path)))
        whole = (
            whole
            and trial.connected
            and trial.ended is not None
            and trial.ended.reason in ("finished", "budget")
        )
    sys.exit(0 if whole else 3)
