"""The judge's options, which reach a command as one argument, `judging`."""

import functools

import click

from cdprecorder.cli.messages import tell
from cdprecorder.cli.options import COUNT, bundle
from replay.judge.settings import MOST_VOTES, Judging

judge_options = bundle(
    "judging",
    functools.partial(Judging, announce=tell),
    click.option("--judge-model", "judging_models", metavar="PROVIDER:NAME", multiple=True,
                 help="Ask this model for the rulings that are not stored yet. Repeatable."),
    click.option("--judge-votes", "judging_votes", metavar="N", type=click.IntRange(1, MOST_VOTES),
                 help="Ask each judge this many times. [default: the suite's, or 1]"),
    click.option("--judge-base-url", "judging_base_url", metavar="URL",
                 help="Reach the judge here instead of at its vendor."),
    click.option("--judge-api-key-env", "judging_api_key_env", metavar="VARIABLE",
                 help="Read the judge's key from this variable."),
    click.option("--judge-jobs", "judging_jobs", metavar="N", type=COUNT, default=Judging.jobs, show_default=True,
                 help="Requests to the judge to make side by side."),
    click.option("--rejudge", "judging_rejudge", is_flag=True, help="Ask again, and replace the stored replies."),
)  # fmt: skip
