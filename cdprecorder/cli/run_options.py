"""The options that only `run` has."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypedDict

import click

from cdprecorder.cli.options import (
    COUNT,
    MILLISECONDS,
    cluster_option,
    jobs_option,
    prompt_option,
    stacked,
    timeout_option,
)
from cdprecorder.cli.paths import LOCATION, PATH
from cdprecorder.runner.schedule import Seed

_LARGEST_SEED = 2**63 - 1


class Given(TypedDict):
    """The command line of `run`, besides the suite and the groups of options that have types of their own."""

    agent: Sequence[str]
    url: str | None
    prompt: str | None
    tools: Path | None
    smoke: bool
    models: Sequence[str]
    base_url: str | None
    api_key_env: str | None
    max_tokens: int | None
    max_steps: int | None
    max_duration: int | None
    timeout: int | None
    user_model: str | None
    user_base_url: str | None
    user_api_key_env: str | None
    cases: Sequence[str]
    conditions: Sequence[str]
    trials: int
    seed: Seed
    jobs: int | None
    cluster: str | None
    list_cases: bool
    dry_run: bool
    capture: bool
    cassettes: Path | None
    resume: bool
    reuse: Path | None
    force: bool
    tags: Mapping[str, str]
    secrets: Sequence[str]
    metadata_only: bool
    model_tap: bool
    keep_screenshots: bool
    safe: bool


def _seed(_: click.Context, __: click.Parameter, value: str | None) -> int | str | None:
    if value in (None, "constant", "random"):
        return value
    if not (
        value and value.isascii() and value.isdigit() and len(value) < 20 and int(value) <= _LARGEST_SEED
    ):
        raise click.BadParameter("give constant, random or a whole number below 2^63")
    return int(value)


run_options = stacked(
    click.option("--url", metavar="URL", help="The site, in place of the suite's."),
    prompt_option,
    click.option("--tools", metavar="FILE", type=PATH, help="Use these definitions with mock outputs, and no browser."),
    click.option("--smoke", is_flag=True, help="Make the expected calls, with no model."),
    click.option("--model", "models", metavar="PROVIDER:NAME", multiple=True, help="The agent's model. Repeatable."),
    click.option("--base-url", metavar="URL", help="Reach the agent's model here instead of at its vendor."),
    click.option("--api-key-env", metavar="VARIABLE", help="Read the agent's key from this variable."),
    click.option("--max-tokens", metavar="N", type=COUNT, help="Limit what the agent's model writes in a step."),
    click.option("--max-steps", metavar="N", type=COUNT, help="Limit the model's requests in one turn."),
    click.option("--max-duration", metavar="MS", type=MILLISECONDS, help="Limit the agent's part of a trial."),
    timeout_option,
    click.option("--user-model", metavar="PROVIDER:NAME", help="The model that plays the user. [default: the agent's]"),
    click.option("--user-base-url", metavar="URL", help="Reach the user's model here."),
    click.option("--user-api-key-env", metavar="VARIABLE", help="Read the user's key from this variable."),
    click.option("--case", "cases", metavar="ID", multiple=True, help="Run only this case. Repeatable."),
    click.option("--condition", "--track", "conditions", metavar="ID", multiple=True,
                 help="Run only this condition. Repeatable."),
    click.option("--trials", metavar="N", type=COUNT, default=1, show_default=True, help="Runs of each case."),
    click.option("--seed", callback=_seed, help="constant, random or a number. [default: none is sent]"),
    jobs_option("Trials to run side by side. [default: 1]"),
    cluster_option,
    click.option("--list", "list_cases", is_flag=True, help="Print the cases and conditions, and stop."),
    click.option("--dry-run", is_flag=True, help="Print the schedule, and stop."),
    click.option("--capture", is_flag=True, help="Record without grading."),
    click.option("--cassettes", metavar="DIR", type=LOCATION,
                 help="Where to record: a folder, or NAME.cassettes for a pack. [default: a new one in ./runs]"),
    click.option("--resume", is_flag=True, help="Run only the trials that are missing, or were cut short."),
    click.option("--reuse", metavar="DIR", type=LOCATION,
                 help="Give this run's model replies again, and ask the model from the first request that differs."),
)  # fmt: skip
